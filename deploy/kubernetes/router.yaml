# The one address that senders know. Its volume holds what no node has taken yet.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: orbitd-router
spec:
  serviceName: orbitd-router
  replicas: 1
  selector:
    matchLabels: {app: orbitd-router}
  template:
    metadata:
      labels: {app: orbitd-router}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: router
          image: orbitd-orthanc
          command: [sh, /etc/router/router.sh, /etc/router/router.json]
          env:
            - name: ORBITD_NODES
              value: orbitd-0.orbitd:11112 orbitd-1.orbitd:11112
          ports:
            - {name: dicom, containerPort: 11112}
          resources:
            requests: {cpu: 1, memory: 512Mi}
          readinessProbe:
            exec:
              command: [curl, --fail, --silent, "http://127.0.0.1:8042/system"]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: queue, mountPath: /var/lib/orthanc}
            - {name: config, mountPath: /etc/router, readOnly: true}
      volumes:
        - name: config
          configMap: {name: orbitd-router}
  volumeClaimTemplates:
    - metadata:
        name: queue
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 100Gi}
---
# DICOM is not encrypted here: add your provider's annotation for an internal balancer.
apiVersion: v1
kind: Service
metadata:
  name: orbitd-router
spec:
  type: LoadBalancer
  loadBalancerSourceRanges: [192.0.2.10/32]
  # Keeps the sender's address, which the router checks.
  externalTrafficPolicy: Local
  selector: {app: orbitd-router}
  ports:
    - {name: dicom, port: 11112}
