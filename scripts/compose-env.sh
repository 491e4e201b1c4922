#!/bin/sh
# Adds to .env the secrets that docker-compose.yml needs. One that is already there is kept, because the
# volumes remember it.
set -eu
cd "$(dirname "$0")/.."
umask 077
touch .env
# The file's last line may lack its newline.
[ -z "$(tail -c 1 .env)" ] || echo >>.env

for name in FENCELINE_ADMIN_KEY REDIS_PASSWORD ELASTIC_PASSWORD KIBANA_PASSWORD KIBANA_ENCRYPTION_KEY; do
  # Hexadecimal, so that it can stand in a URL as it is.
  grep -q "^$name=." .env || echo "$name=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')" >>.env
done
echo 'The secrets are in .env. Next: docker compose up'
