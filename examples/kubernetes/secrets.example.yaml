# Fill in a copy of this file, and keep that out of version control. An empty value counts as not set.
apiVersion: v1
kind: Secret
metadata:
  name: fenceline
stringData:
  # Such as the output of `openssl rand -hex 32`.
  FENCELINE_ADMIN_KEY: ""
  FENCELINE_KAFKA_USERNAME: ""
  FENCELINE_KAFKA_PASSWORD: ""
  FENCELINE_REDIS_URL: redis://:PASSWORD@redis:6379
  FENCELINE_ELASTICSEARCH_URL: https://fenceline:PASSWORD@elasticsearch:9200
---
# Only the set-up job reads this one, and it may be left out.
apiVersion: v1
kind: Secret
metadata:
  name: fenceline-setup
stringData:
  FENCELINE_ELASTICSEARCH_URL: https://elastic:PASSWORD@elasticsearch:9200
  FENCELINE_KIBANA_URL: ""
