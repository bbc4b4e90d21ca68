# The demo's world as plain manifests. They hold no passwords: first make the
# Secret kehai-passwords, as docs/deploy.md shows.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - kehai.yaml
images:
  # Name the image that you built.
  - {name: kehai, newName: kehai, newTag: dev}
