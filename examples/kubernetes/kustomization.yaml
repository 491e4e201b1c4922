apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [settings.yaml, setup.yaml, api.yaml, alerts.yaml, history.yaml]
images:
  - name: fenceline
    newName: registry.example.com/fenceline
    newTag: your-tag
