# What standalone.sh and cluster.sh have in common.

umask 077
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")

# Prints the calling script's opening comment and exits with the given status.
usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "$0"
  exit "$1"
}

# Prepares to run servers in the folder $dir, on $1 ports from $port up.
prepare() {
  [[ $port =~ ^[1-9][0-9]*$ ]] || { echo "--port takes a number, not '$port'" >&2; exit 2; }
  local each
  for ((each = port; each < port + $1; each++)); do
    if listening "$each"; then
      echo "Port $each is in use; choose others with --port." >&2
      exit 1
    fi
  done
  classpath=$("$here/classpath.sh")
  mkdir -p "$dir"
  cd "$dir"
  trap 'exit 130' INT
  trap 'exit 143' TERM HUP
}

listening() { (: <>"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }

# Replaces the shell with a server: JVM options, then --, the main class and its arguments.
exec_server() {
  local options=()
  while [[ $1 != -- ]]; do options+=("$1"); shift; done
  shift
  exec java -cp "$classpath" --add-opens java.base/java.net=ALL-UNNAMED -Djava.net.preferIPv4Stack=true \
    -Dlogback.configurationFile=errors-only.xml "${options[@]}" LoopbackOnly "$@"
}

# Waits for the server just started in the background to open port $1.
await_port() {
  until listening "$1"; do
    kill -0 $! 2>/dev/null || { echo "The server for port $1 did not start." >&2; exit 1; }
    sleep 0.1
  done
}

# The servers hold nothing that a kill loses, and the controller can be slow to obey SIGTERM.
kill_servers() {
  local running
  mapfile -t running < <(jobs -pr)
  ((${#running[@]} == 0)) || kill -KILL "${running[@]}"
  wait
} 2>/dev/null

# Writes the file "accounts", in which admin may do anything and viewer may read, both with $password.
make_accounts() {
  local salt hash entry
  password=$(openssl rand -hex 16)
  salt=$(openssl rand -hex 32)
  hash=$(openssl kdf -keylen 64 -kdfopt digest:SHA256 -kdfopt iter:5000 \
    -kdfopt "pass:$password" -kdfopt "hexsalt:$salt" PBKDF2 | tr -d ':\n')
  entry=$(printf '5000:%s:%s' "$salt" "$hash" | basenc --base16 --wrap=0)
  printf '%s\n' "admin:$entry:prn::*,READ_UPDATE;" "viewer:$entry:prn::*,READ;" >accounts
  client_env+=(pravega_client_auth_method=Basic pravega_client_auth_username=admin "pravega_client_auth_password=$password")
}

# Writes $client_env and the address, which has the scheme $1, to the file "client.env".
announce() {
  printf '%s\n' "PRAVEGA_CONTROLLER_URI=$1://127.0.0.1:$port" "${client_env[@]}" >client.env.new
  mv client.env.new client.env
  echo "Pravega is at $1://127.0.0.1:$port. The variables for its clients are in $PWD/client.env."
}
