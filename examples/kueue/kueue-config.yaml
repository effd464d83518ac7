apiVersion: config.kueue.x-k8s.io/v1beta1
kind: Configuration
namespace: kueue-system
health: { healthProbeBindAddress: '127.0.0.1:8081' }
metrics: { bindAddress: '0' }
webhook: { host: 127.0.0.1, certDir: certificates }
leaderElection: { leaderElect: false }
# The play gives Kueue its certificate. Kueue would put an authority of its own into the webhooks of this Service, so it
# is given a name that has none. Turning its certificates off would make it look for files under /etc.
internalCertManagement: { enable: true, webhookServiceName: unused-webhook-service }
integrations: { frameworks: [batch/job] }
featureGates: { VisibilityOnDemand: false }
