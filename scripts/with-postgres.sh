#!/usr/bin/env bash
# Usage: scripts/with-postgres.sh COMMAND...
# Runs the command beside a throw-away PostgreSQL on a free loopback port. The command finds the address in
# TEST_POSTGRES_URL, and in TEST_POSTGRES_CTL a program that takes pg_ctl's verbs, such as `stop -m immediate`.
set -euo pipefail
[ $# -gt 0 ] || { echo "Usage: $0 COMMAND..." >&2; exit 2; }

# Debian keeps the server's programs off the PATH.
initdb=$(command -v initdb || printf '%s\n' /usr/lib/postgresql/*/bin/initdb | sort -V | tail -1)
[ -x "$initdb" ] || { echo "PostgreSQL is not installed. On Debian: apt-get install postgresql" >&2; exit 2; }
bin=$(dirname "$(readlink -f "$initdb")")

# Not under TMPDIR, which the postgres user may be unable to enter.
folder=$(mktemp -d /tmp/council-postgres.XXXXXX)
trap '"$folder/ctl" stop -m immediate >/dev/null 2>&1 || true; rm -rf "$folder"' EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

password=$(node -p 'crypto.randomUUID()')
echo "$password" >"$folder/password"
# The server refuses to run as root.
as=""
if [ "$(id -u)" = 0 ]; then
  chown -R postgres "$folder"
  as="setpriv --reuid=postgres --regid=postgres --clear-groups"
fi
cat >"$folder/ctl" <<CTL
#!/bin/sh
cd / && exec $as "$bin/pg_ctl" --pgdata="$folder/data" --log="$folder/log" --wait --silent "\$@"
CTL
chmod +x "$folder/ctl"

(cd / && $as "$bin/initdb" --pgdata="$folder/data" --username=council --pwfile="$folder/password" \
  --auth=scram-sha-256 --encoding=UTF8 --locale=C --no-sync >/dev/null)
cat >>"$folder/data/postgresql.conf" <<CONF
listen_addresses = '127.0.0.1'
unix_socket_directories = ''
max_connections = 300
CONF

# Another program may take the port between our finding it free and the server's start.
for try in 1 2 3; do
  port=$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => { console.log(`${s.address().port}`); s.close(); })')
  echo "port = $port" >>"$folder/data/postgresql.conf"
  "$folder/ctl" start && break
  [ "$try" != 3 ] || { cat "$folder/log" >&2; exit 1; }
done

TEST_POSTGRES_URL="postgres://council:$password@127.0.0.1:$port/postgres" TEST_POSTGRES_CTL="$folder/ctl" "$@"
