# A Helm chart that needs more than running pods: it has volumes, an autoscaler, a load balancer and a test.
#   fake-nodes create --local --with all --count 6 --zones a,b,c --no-taint --wait
#   export KUBECONFIG="$(fake-nodes cluster kubeconfig)"
#   helm install shop examples/chart --wait && helm test shop
apiVersion: v2
name: shop
version: 1.0.0
