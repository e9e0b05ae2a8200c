# kubectl apply -k . -- after naming your registry here, and your PACS in orbitd.yaml and router.json.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [nodes.yaml, router.yaml]
images:
  - {name: orbitd, newName: registry.example/orbitd, newTag: 0.1.0}
  - {name: orbitd-orthanc, newName: registry.example/orbitd-orthanc, newTag: 0.1.0}
configMapGenerator:
  - name: orbitd
    files: [orbitd.yaml]
  - name: orbitd-router
    files: [router.json, router.lua, router.sh]
