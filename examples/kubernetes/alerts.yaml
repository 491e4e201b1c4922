# From a position to its alert, notification and courier. Replicas beyond the number of partitions stand by.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: fenceline-alerts
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: fenceline, app.kubernetes.io/component: alerts }
  template:
    metadata:
      labels: { app.kubernetes.io/name: fenceline, app.kubernetes.io/component: alerts }
    spec:
      # Service links would set FENCELINE_PORT to an address.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext: { runAsNonRoot: true, runAsUser: 1000, seccompProfile: { type: RuntimeDefault } }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: fenceline, app.kubernetes.io/component: alerts }
      containers:
        - name: fenceline
          image: fenceline
          args: [serve, --roles, "ingest,geofence,locate,notify,dispatch"]
          envFrom:
            - configMapRef: { name: fenceline }
            - secretRef: { name: fenceline }
          resources:
            requests: { cpu: "1", memory: 512Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          ports:
            - { name: http, containerPort: 4700 }
          # It listens only once it has reached Kafka and Redis, and read the fences.
          startupProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 5, failureThreshold: 120 }
          livenessProbe: { httpGet: { path: /healthz, port: http }, timeoutSeconds: 10, failureThreshold: 6 }
          readinessProbe: { httpGet: { path: /readyz, port: http }, timeoutSeconds: 8 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: fenceline-alerts
spec:
  maxUnavailable: 1
  # While Kafka or Redis is down no pod is ready, and that must not block the draining of a node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: fenceline, app.kubernetes.io/component: alerts }
