apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}-db
spec:
  replicas: 3
  serviceName: {{ .Release.Name }}-db
  selector:
    matchLabels: { app: {{ .Release.Name }}-db }
  # Otherwise the claims outlast "helm uninstall".
  persistentVolumeClaimRetentionPolicy: { whenDeleted: Delete }
  template:
    metadata:
      labels: { app: {{ .Release.Name }}-db }
    spec:
      containers:
        - name: db
          image: database:1
          volumeMounts: [{ name: data, mountPath: /data }]
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 10Gi }
