# Creates the topics, index templates and dashboards. It is safe to repeat.
apiVersion: batch/v1
kind: Job
metadata:
  name: fenceline-setup
spec:
  # A job cannot be changed, so it is removed to make way for the next.
  ttlSecondsAfterFinished: 600
  template:
    metadata:
      labels: { app.kubernetes.io/name: fenceline, app.kubernetes.io/component: setup }
    spec:
      # Service links would set FENCELINE_PORT to an address.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext: { runAsNonRoot: true, runAsUser: 1000, seccompProfile: { type: RuntimeDefault } }
      restartPolicy: OnFailure
      containers:
        - name: fenceline
          image: fenceline
          args: [setup]
          envFrom:
            - configMapRef: { name: fenceline }
            - secretRef: { name: fenceline }
            # An account that may install templates and dashboards. Its values win over those above.
            - secretRef: { name: fenceline-setup, optional: true }
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
