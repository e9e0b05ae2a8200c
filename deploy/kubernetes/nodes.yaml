# Independent nodes, each with a volume of its own. Change `replicas` together with ORBITD_NODES in
# router.yaml.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: orbitd
spec:
  serviceName: orbitd
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: orbitd}
  template:
    metadata:
      labels: {app: orbitd}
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
        - name: orbitd
          image: orbitd
          args: [serve, --config, /etc/orbitd/orbitd.yaml]
          ports:
            - {name: dicom, containerPort: 11112}
            - {name: http, containerPort: 8112}
          # With the CUDA image, add nvidia.com/gpu: 1 to the limits.
          resources:
            requests: {cpu: 2, memory: 2Gi}
            limits: {memory: 6Gi}
          startupProbe:
            tcpSocket: {port: http}
            failureThreshold: 33
          livenessProbe:
            tcpSocket: {port: http}
          # A restart does not mend a full disk, so ill health only makes the pod unready.
          readinessProbe:
            httpGet: {path: /healthz, port: http}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/orbitd}
            - {name: config, mountPath: /etc/orbitd, readOnly: true}
      volumes:
        - name: config
          configMap: {name: orbitd}
  volumeClaimTemplates:
    - metadata:
        name: data
      # Block storage: SQLite's log does not work on a network file system.
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 200Gi}
---
# Gives each node a name, such as orbitd-0.orbitd, and balances nothing.
apiVersion: v1
kind: Service
metadata:
  name: orbitd
spec:
  clusterIP: None
  selector: {app: orbitd}
  ports:
    - {name: dicom, port: 11112}
    - {name: http, port: 8112}
---
# The nodes trust the router to have checked the sender's address, so only it may call them.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: orbitd
spec:
  podSelector:
    matchLabels: {app: orbitd}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app: orbitd-router}
      ports: [{port: dicom}]
    - ports: [{port: http}]
