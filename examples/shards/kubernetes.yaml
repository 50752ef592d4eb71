# Mutates as an Indexed Job, then merges. The image holds the project, its tools and glasstest.
#   kubectl apply -f kubernetes.yaml
#   kubectl wait --for=condition=complete --timeout=4h job/mutate
#   kubectl patch job/merge --patch '{"spec": {"suspend": false}}'
#   kubectl logs --follow job/merge
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: mutation-results
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: mutate
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  # A pod that is evicted is replaced, once it has gone, and its shard resumes from the volume.
  backoffLimit: 8
  podReplacementPolicy: Failed
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: mutate
          image: registry.example.com/project-tests
          workingDir: /project
          command: [sh, -c, 'exec glasstest mutate --shard auto --store "/results/shards/$JOB_COMPLETION_INDEX"']
          env:
            # The same as `completions`, which Kubernetes doesn't tell a pod.
            - name: GLASSTEST_SHARDS
              value: "4"
          resources:
            limits:
              cpu: "4"
              memory: 8Gi
          volumeMounts:
            - name: results
              mountPath: /results
      volumes:
        - name: results
          persistentVolumeClaim:
            claimName: mutation-results
---
apiVersion: batch/v1
kind: Job
metadata:
  name: merge
spec:
  suspend: true
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: merge
          image: registry.example.com/project-tests
          workingDir: /project
          command: [sh, -c, "exec glasstest merge /results/shards/* --store /results/merged"]
          volumeMounts:
            - name: results
              mountPath: /results
      volumes:
        - name: results
          persistentVolumeClaim:
            claimName: mutation-results
