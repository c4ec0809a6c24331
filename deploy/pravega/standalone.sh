#!/usr/bin/env bash
# Runs a one-process Pravega on loopback until interrupted. It keeps nothing.
#
# Usage: standalone.sh [--port N] [--secure] [--dir DIR]
#   --port N   the controller's port (9090); N+1 and N+2 are used too
#   --secure   require TLS and a password, both made up for this run
#   --dir DIR  where to put its settings and client.env (a temporary folder)
set -euo pipefail
source "$(dirname "$(realpath "$0")")/launch.bash"

port=9090 dir='' scheme=tcp client_env=()
while (($#)); do
  case $1 in
    --port) port=${2:?--port needs a number}; shift ;;
    --dir) dir=${2:?--dir needs a folder}; shift ;;
    --secure) scheme=tls ;;
    -h | --help) usage 0 ;;
    *) usage 2 >&2 ;;
  esac
  shift
done

secure() {
  # The standalone server opens its trust store with this password and no other.
  local store_password=1111_aaaa
  printf %s $store_password >keystore.password
  openssl req -x509 -newkey rsa:2048 -noenc -days 365 -subj /CN=localhost \
    -addext subjectAltName=IP:127.0.0.1,DNS:localhost -keyout key.pem -out cert.pem 2>/dev/null
  openssl pkcs12 -export -inkey key.pem -in cert.pem -passout file:keystore.password -out keystore.p12
  rm -f truststore.p12
  keytool -importcert -noprompt -file cert.pem -keystore truststore.p12 -storepass $store_password 2>/dev/null
  client_env+=("pravega_client_tls_cert_path=$PWD/cert.pem")
  make_accounts
  sed 's/^/singlenode.security./' >>standalone.properties <<END
tls.enable=true
tls.certificate.location=cert.pem
tls.privateKey.location=key.pem
tls.keyStore.location=keystore.p12
tls.keyStore.pwd.location=keystore.password
tls.trustStore.location=truststore.p12
auth.enable=true
auth.credentials.username=admin
auth.credentials.pwd=$password
auth.pwdAuthHandler.accountsDb.location=accounts
END
}

scratch=$(mktemp -d -t pravega.XXXXXX)
trap 'kill_servers; rm -rf "$scratch"' EXIT
dir=${dir:-$scratch}
prepare 3

# With the default cache, or with storage in memory, one fast writer wedges the server.
cat >standalone.properties <<END
singlenode.controller.rpc.port=$port
singlenode.segmentStore.port=$((port + 1))
singlenode.zk.port=$((port + 2))
singlenode.controller.rest.enable=false
singlenode.admin.gateway.enable=false
pravegaservice.service.listener.host.nameOrIp=127.0.0.1
pravegaservice.cache.size.max=$((1 << 30))
pravegaservice.storage.impl.name=FILESYSTEM
filesystem.root=$scratch/chunks
writer.flush.threshold.milliseconds=1000
storage.garbage.collection.delay.seconds=1
END
[[ $scheme == tcp ]] || secure

exec_server -Xmx2g "-Djava.io.tmpdir=$scratch" -Dsinglenode.configurationFile=standalone.properties \
  -- io.pravega.local.LocalPravegaEmulator &
await_port "$port"
announce $scheme
wait $!
