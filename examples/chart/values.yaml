# The cores that the web pods use together. At 80% of 500m each, the autoscaler settles at load ÷ 0.4, rounded up.
load: '1.5'
