# The cluster runtime on one machine, with a simulated fleet.
#
#   scripts/compose-env.sh               once: writes random secrets to .env
#   docker compose up --scale workers=2
#
# The map is at http://127.0.0.1:4700 (FENCELINE_ADMIN_KEY) and Kibana at http://127.0.0.1:5601 (user
# elastic, ELASTIC_PASSWORD). Nothing here uses TLS, and Kafka, whose input is trusted as an admin's, has
# no password: keep every port on loopback.
name: fenceline

x-secrets:
  - &admin-key ${FENCELINE_ADMIN_KEY:?run scripts/compose-env.sh first}
  - &redis-password ${REDIS_PASSWORD:?run scripts/compose-env.sh first}
  - &elastic-password ${ELASTIC_PASSWORD:?run scripts/compose-env.sh first}
  - &kibana-password ${KIBANA_PASSWORD:?run scripts/compose-env.sh first}
  - &kibana-encryption-key ${KIBANA_ENCRYPTION_KEY:?run scripts/compose-env.sh first}

x-settings: &settings
  FENCELINE_KAFKA_BROKERS: kafka:19092
  FENCELINE_REDIS_URL: redis://default:${REDIS_PASSWORD:-}@redis:6379
  FENCELINE_ELASTICSEARCH_URL: http://elastic:${ELASTIC_PASSWORD:-}@elasticsearch:9200
  FENCELINE_ADMIN_KEY: *admin-key
  FENCELINE_HOST: 0.0.0.0
  # These are passed on when .env or the shell sets them.
  FENCELINE_TWILIO_ACCOUNT_SID:
  FENCELINE_TWILIO_AUTH_TOKEN:
  FENCELINE_TWILIO_API_KEY:
  FENCELINE_TWILIO_API_SECRET:
  FENCELINE_TWILIO_FROM:
  FENCELINE_TWILIO_URL:
  FENCELINE_SMTP_URL:
  FENCELINE_MAIL_FROM:
  FENCELINE_WEBHOOK_ALLOW:
  FENCELINE_RETENTION_DAYS:

# The image's own health check asks /readyz.
x-server: &server
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  environment: *settings
  depends_on:
    setup: { condition: service_completed_successfully }

x-patience: &patience
  interval: 10s
  timeout: 10s
  retries: 30

services:
  kafka:
    image: apache/kafka:4.3.1
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      CLUSTER_ID: ZmVuY2VsaW5lLWthZmthLg
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:29093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: INTERNAL://:19092,HOST://:9092,CONTROLLER://:29093
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    healthcheck:
      <<: *patience
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]

  redis:
    image: redis:8.8.2-alpine
    restart: unless-stopped
    command:
      [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction, --requirepass, *redis-password]
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["redis:/data"]
    environment:
      REDISCLI_AUTH: *redis-password
    healthcheck:
      <<: *patience
      test: redis-cli ping | grep -q PONG

  elasticsearch:
    image: elasticsearch:8.19.20
    restart: unless-stopped
    ports: ["127.0.0.1:9200:9200"]
    volumes: ["elasticsearch:/usr/share/elasticsearch/data"]
    environment:
      discovery.type: single-node
      xpack.security.enabled: "true"
      xpack.security.http.ssl.enabled: "false"
      xpack.license.self_generated.type: basic
      ELASTIC_PASSWORD: *elastic-password
      ES_JAVA_OPTS: -Xms1g -Xmx1g
    healthcheck:
      <<: *patience
      test: >-
        curl --fail --silent --user "elastic:$$ELASTIC_PASSWORD"
        'http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow&timeout=5s'

  # Kibana refuses to connect as elastic, and its own user starts with no password.
  kibana-password:
    image: elasticsearch:8.19.20
    depends_on:
      elasticsearch: { condition: service_healthy }
    environment:
      ELASTIC_PASSWORD: *elastic-password
      KIBANA_PASSWORD: *kibana-password
    entrypoint: [bash, -c]
    command:
      - >-
        curl --fail --silent --show-error --retry 30 --retry-delay 2 --user "elastic:$$ELASTIC_PASSWORD"
        --header 'Content-Type: application/json' --data "{\"password\":\"$$KIBANA_PASSWORD\"}"
        http://elasticsearch:9200/_security/user/kibana_system/_password

  kibana:
    image: kibana:8.19.20
    restart: unless-stopped
    depends_on:
      kibana-password: { condition: service_completed_successfully }
    ports: ["127.0.0.1:5601:5601"]
    volumes: ["kibana:/usr/share/kibana/data"]
    environment:
      ELASTICSEARCH_HOSTS: http://elasticsearch:9200
      ELASTICSEARCH_USERNAME: kibana_system
      ELASTICSEARCH_PASSWORD: *kibana-password
      XPACK_ENCRYPTEDSAVEDOBJECTS_ENCRYPTIONKEY: *kibana-encryption-key
    healthcheck:
      <<: *patience
      test: curl --fail --silent --output /dev/null http://127.0.0.1:5601/api/status

  # Creates the topics, index templates and dashboards, then exits.
  setup:
    build: .
    command: [setup]
    depends_on:
      kafka: { condition: service_healthy }
      redis: { condition: service_healthy }
      elasticsearch: { condition: service_healthy }
      kibana: { condition: service_healthy }
    environment:
      <<: *settings
      FENCELINE_KIBANA_URL: http://elastic:${ELASTIC_PASSWORD:-}@kibana:5601
    healthcheck: { disable: true }

  api:
    <<: *server
    command: [serve, --roles, api]
    ports: ["127.0.0.1:4700:4700"]

  # No published port, so that it can be scaled. Each serves /metrics on port 4700 of the Compose network.
  workers:
    <<: *server
    command: [serve, --roles, "ingest,geofence,locate,archive,repair,notify,dispatch"]

  simulator:
    build: .
    init: true
    restart: unless-stopped
    command: [simulate]
    depends_on:
      api: { condition: service_healthy }
      workers: { condition: service_healthy }
    environment:
      FENCELINE_URL: http://api:4700
      FENCELINE_KEY: *admin-key
    healthcheck: { disable: true }

volumes:
  kafka:
  redis:
  elasticsearch:
  kibana:
