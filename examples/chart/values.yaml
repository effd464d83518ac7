# The CPU cores that all web pods use together. The autoscaler aims at 80% of a request of 500m, which is 0.4 cores
# for each pod. So it settles at load ÷ 0.4 replicas, rounded up: a load of 1.5 gives 4 replicas.
load: '1.5'
