apiVersion: v1
kind: ConfigMap
metadata:
  name: fenceline
data:
  FENCELINE_KAFKA_BROKERS: kafka-1:9092,kafka-2:9092,kafka-3:9092
  # It cannot be changed after the first start.
  FENCELINE_KAFKA_PARTITIONS: "6"
