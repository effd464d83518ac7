# Custom resources in many namespaces, as load for an operator that runs on your machine.
#   fake-nodes apply --local -f examples/operator/fleet.yaml
#   fake-nodes apply --local -f examples/operator/fleet.yaml --set version=2
#   fake-nodes delete --local --name operator --prerequisites
apiVersion: fake-nodes/v1alpha1
kind: Fleet
metadata:
  name: operator
spec:
  objects:
    - { name: definition, template: manifests/crd.yaml }
    - name: database
      count: 100
      namespace: 'tenant-{{mod index 5}}'
      template: database.yaml.hbs
      values: { version: 1 }
