# What the analyst's and the workers' pods have in common.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      # A Service named emberwatch would otherwise set EMBERWATCH_PORT=tcp://... in every pod.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      # The root is read-only, so the compiled kernels move to where Numba can add to them.
      initContainers:
        - name: kernels
          image: emberwatch
          command: [cp, -R, /var/cache/numba/., /kernels]
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 100m, memory: 32Mi}
          volumeMounts:
            - {name: kernels, mountPath: /kernels}
      containers:
        - name: emberwatch
          image: emberwatch
          envFrom:
            - configMapRef: {name: emberwatch}
            - secretRef: {name: emberwatch}
          ports:
            - {name: http, containerPort: 8700}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 3
            failureThreshold: 100
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          securityContext: *confined
          volumeMounts:
            - {name: kernels, mountPath: /var/cache/numba}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: kernels, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
