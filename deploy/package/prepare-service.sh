#!/bin/sh
# Makes the service's user and folder. What is there already stays as it is.
set -eu
getent group reel >/dev/null || groupadd --system reel
getent passwd reel >/dev/null || useradd --system --gid reel --home-dir /var/lib/reel --shell /usr/sbin/nologin --comment Reel reel
[ -e /var/lib/reel ] || install -d -o reel -g reel -m 2750 /var/lib/reel
[ ! -e /etc/reel/reel.env ] || chgrp reel /etc/reel/reel.env
