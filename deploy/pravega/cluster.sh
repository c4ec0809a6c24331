#!/usr/bin/env bash
# Runs ZooKeeper, a bookie, a segment store and a controller on loopback until interrupted.
# What they have acknowledged is still there at the next start, which must use the same port.
#
# Usage: cluster.sh [--port N] [--dir DIR] [--token-seconds N]
#   --port N           the controller's port (9090); N+1 to N+4 are used too
#   --dir DIR          the data folder (reel-pravega under the user's data directory)
#   --token-seconds N  require a password, and let delegation tokens last N seconds
#
# A segment store that dies (its id is in DIR/store.pid) is started again, unless DIR/store.hold exists.
set -euo pipefail
source "$(dirname "$(realpath "$0")")/launch.bash"

port=9090 dir=${XDG_DATA_HOME:-$HOME/.local/share}/reel-pravega token_seconds='' client_env=()
while (($#)); do
  case $1 in
    --port) port=${2:?--port needs a number}; shift ;;
    --dir) dir=${2:?--dir needs a folder}; shift ;;
    --token-seconds) token_seconds=${2:?--token-seconds needs a number}; shift ;;
    -h | --help) usage 0 ;;
    *) usage 2 >&2 ;;
  esac
  shift
done

prepare 5
trap kill_servers EXIT
store_port=$((port + 1)) zk_port=$((port + 2)) bookie_port=$((port + 3)) rest_port=$((port + 4))
zk=127.0.0.1:$zk_port

cat >bookie.conf <<END
bookiePort=$bookie_port
advertisedAddress=127.0.0.1
allowLoopback=true
metadataServiceUri=zk+null://$zk/ledgers
journalDirectories=journal
ledgerDirectories=ledgers
END
cat >store.properties <<END
pravegaservice.service.listener.host.nameOrIp=127.0.0.1
pravegaservice.service.listener.port=$store_port
pravegaservice.rest.listener.enable=false
pravegaservice.zk.connect.uri=$zk
pravegaservice.container.count=4
pravegaservice.cache.size.max=$((1 << 30))
pravegaservice.dataLog.impl.name=BOOKKEEPER
pravegaservice.storage.impl.name=FILESYSTEM
filesystem.root=$PWD/chunks
bookkeeper.zk.connect.uri=$zk
bookkeeper.ledger.path=/ledgers
bookkeeper.ensemble.size=1
bookkeeper.write.quorum.size=1
bookkeeper.ack.quorum.size=1
autoScale.controller.connect.uri=tcp://127.0.0.1:$port
END
store_options=(-Xmx1g -XX:MaxDirectMemorySize=2g -Dpravega.configurationFile=store.properties)
controller_settings=(
  "service.rpc.listener.port=$port" "zk.connect.uri=$zk" rebalance.interval.seconds.min=1
  service.rest.listener.host.ip=127.0.0.1 "service.rest.listener.port=$rest_port"
)

if [[ $token_seconds ]]; then
  make_accounts
  signing_key=$(openssl rand -hex 32)
  printf '%s\n' autoScale.controller.connect.security.auth.enable=true \
    "autoScale.security.auth.token.signingKey.basis=$signing_key" >>store.properties
  store_options+=(-Dpravega.client.auth.method=Basic "-Dpravega.client.auth.token=$(printf %s "admin:$password" | base64)")
  controller_settings+=(
    security.auth.enable=true security.pwdAuthHandler.accountsDb.location=accounts
    "security.auth.delegationToken.signingKey.basis=$signing_key" "security.auth.delegationToken.ttl.seconds=$token_seconds"
  )
fi
# Options in files stay out of the process list, and some of these are secret.
printf '%s\n' "${store_options[@]}" >store.options
printf -- '-Dcontroller.%s\n' "${controller_settings[@]}" >controller.options

start_store() {
  exec_server @store.options -- io.pravega.segmentstore.server.host.ServiceStarter &
  store=$!
  echo $store >store.pid
}

exec_server -Xmx256m -Dzookeeper.admin.enableServer=false -- org.apache.zookeeper.server.ZooKeeperServerMain $zk_port zookeeper &
await_port $zk_port
[[ -d journal ]] || (exec_server -- org.apache.bookkeeper.bookie.BookieShell -conf bookie.conf metaformat -nonInteractive)
exec_server -Xmx512m -- org.apache.bookkeeper.server.Main -c bookie.conf &
await_port $bookie_port
rm -f store.hold
start_store
await_port $store_port
exec_server -Xmx512m @controller.options -- io.pravega.controller.server.Main &
await_port "$port"
announce tcp

while true; do
  wait -n -p ended || true
  if [[ ${ended:-} != "$store" ]]; then
    echo "One of the servers has stopped; stopping the rest." >&2
    exit 1
  fi
  while [[ -e store.hold ]]; do sleep 0.1; done
  start_store
done
