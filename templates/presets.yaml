# Machine types for `preset:` and --preset. In the name of a family, * stands for the size.
# A size is [cpu, GiB of memory, GPUs]. On AWS the most pods that its network interfaces allow come before the GPUs.
# Memory is the nominal size: a real kernel reports a few percent less. Left out are bare metal, constrained sizes, and
# t3.nano, of which EKS leaves nothing.
# volumes gives the most persistent volumes for sizes of up to so many cores. Without it that is 26 on AWS, 127 on Google
# Cloud, and on Azure two for each core, up to 32. On AWS the root volume is taken off, and the node has one network interface.
# The limits are those of kubernetes-sigs/aws-ebs-csi-driver and gcp-compute-persistent-disk-csi-driver, and of Azure's size tables.
#
# aws: cluster-autoscaler/cloudprovider/aws/ec2_instance_types.go in kubernetes/autoscaler, and eni-max-pods.txt in
#   awslabs/amazon-eks-ami. The memory of p5.4xlarge is in neither, and is from a secondary source.
# gcp: tools/machinetypes.csv in Cyclenerd/google-cloud-pricing-cost-calculator, and for GPUs the machine types in
#   GoogleCloudPlatform/cluster-autoscaler.
# azure: the size tables under articles/virtual-machines/sizes in MicrosoftDocs/azure-compute-docs.

aws:
  t3.*: { sizes: { micro: [2, 1, 4], small: [2, 2, 11], medium: [2, 4, 17], large: [2, 8, 35], xlarge: [4, 16, 58], 2xlarge: [8, 32, 58] } }
  m5.*: { sizes: { large: [2, 8, 29], xlarge: [4, 16, 58], 2xlarge: [8, 32, 58], 4xlarge: [16, 64, 234], 8xlarge: [32, 128, 234], 12xlarge: [48, 192, 234], 16xlarge: [64, 256, 737], 24xlarge: [96, 384, 737] } }
  m6i.*: { sizes: { large: [2, 8, 29], xlarge: [4, 16, 58], 2xlarge: [8, 32, 58], 4xlarge: [16, 64, 234], 8xlarge: [32, 128, 234], 12xlarge: [48, 192, 234], 16xlarge: [64, 256, 737], 24xlarge: [96, 384, 737], 32xlarge: [128, 512, 737] } }
  m6a.*: { sizes: { large: [2, 8, 29], xlarge: [4, 16, 58], 2xlarge: [8, 32, 58], 4xlarge: [16, 64, 234], 8xlarge: [32, 128, 234], 12xlarge: [48, 192, 234], 16xlarge: [64, 256, 737], 24xlarge: [96, 384, 737], 32xlarge: [128, 512, 737], 48xlarge: [192, 768, 737] } }
  m7i.*: { volumes: { 48: 31, 64: 47, 96: 63, 192: 127 }, sizes: { large: [2, 8, 29], xlarge: [4, 16, 58], 2xlarge: [8, 32, 58], 4xlarge: [16, 64, 234], 8xlarge: [32, 128, 234], 12xlarge: [48, 192, 234], 16xlarge: [64, 256, 737], 24xlarge: [96, 384, 737], 48xlarge: [192, 768, 737] } }
  m6g.*: { arch: arm64, sizes: { medium: [1, 4, 8], large: [2, 8, 29], xlarge: [4, 16, 58], 2xlarge: [8, 32, 58], 4xlarge: [16, 64, 234], 8xlarge: [32, 128, 234], 12xlarge: [48, 192, 234], 16xlarge: [64, 256, 737] } }
  m7g.*: { arch: arm64, sizes: { medium: [1, 4, 8], large: [2, 8, 29], xlarge: [4, 16, 58], 2xlarge: [8, 32, 58], 4xlarge: [16, 64, 234], 8xlarge: [32, 128, 234], 12xlarge: [48, 192, 234], 16xlarge: [64, 256, 737] } }
  c5.*: { sizes: { large: [2, 4, 29], xlarge: [4, 8, 58], 2xlarge: [8, 16, 58], 4xlarge: [16, 32, 234], 9xlarge: [36, 72, 234], 12xlarge: [48, 96, 234], 18xlarge: [72, 144, 737], 24xlarge: [96, 192, 737] } }
  c6i.*: { sizes: { large: [2, 4, 29], xlarge: [4, 8, 58], 2xlarge: [8, 16, 58], 4xlarge: [16, 32, 234], 8xlarge: [32, 64, 234], 12xlarge: [48, 96, 234], 16xlarge: [64, 128, 737], 24xlarge: [96, 192, 737], 32xlarge: [128, 256, 737] } }
  c6a.*: { sizes: { large: [2, 4, 29], xlarge: [4, 8, 58], 2xlarge: [8, 16, 58], 4xlarge: [16, 32, 234], 8xlarge: [32, 64, 234], 12xlarge: [48, 96, 234], 16xlarge: [64, 128, 737], 24xlarge: [96, 192, 737], 32xlarge: [128, 256, 737], 48xlarge: [192, 384, 737] } }
  c7i.*: { volumes: { 48: 31, 64: 47, 96: 63, 192: 127 }, sizes: { large: [2, 4, 29], xlarge: [4, 8, 58], 2xlarge: [8, 16, 58], 4xlarge: [16, 32, 234], 8xlarge: [32, 64, 234], 12xlarge: [48, 96, 234], 16xlarge: [64, 128, 737], 24xlarge: [96, 192, 737], 48xlarge: [192, 384, 737] } }
  c6g.*: { arch: arm64, sizes: { medium: [1, 2, 8], large: [2, 4, 29], xlarge: [4, 8, 58], 2xlarge: [8, 16, 58], 4xlarge: [16, 32, 234], 8xlarge: [32, 64, 234], 12xlarge: [48, 96, 234], 16xlarge: [64, 128, 737] } }
  c7g.*: { arch: arm64, sizes: { medium: [1, 2, 8], large: [2, 4, 29], xlarge: [4, 8, 58], 2xlarge: [8, 16, 58], 4xlarge: [16, 32, 234], 8xlarge: [32, 64, 234], 12xlarge: [48, 96, 234], 16xlarge: [64, 128, 737] } }
  r5.*: { sizes: { large: [2, 16, 29], xlarge: [4, 32, 58], 2xlarge: [8, 64, 58], 4xlarge: [16, 128, 234], 8xlarge: [32, 256, 234], 12xlarge: [48, 384, 234], 16xlarge: [64, 512, 737], 24xlarge: [96, 768, 737] } }
  r6i.*: { sizes: { large: [2, 16, 29], xlarge: [4, 32, 58], 2xlarge: [8, 64, 58], 4xlarge: [16, 128, 234], 8xlarge: [32, 256, 234], 12xlarge: [48, 384, 234], 16xlarge: [64, 512, 737], 24xlarge: [96, 768, 737], 32xlarge: [128, 1024, 737] } }
  r6a.*: { sizes: { large: [2, 16, 29], xlarge: [4, 32, 58], 2xlarge: [8, 64, 58], 4xlarge: [16, 128, 234], 8xlarge: [32, 256, 234], 12xlarge: [48, 384, 234], 16xlarge: [64, 512, 737], 24xlarge: [96, 768, 737], 32xlarge: [128, 1024, 737], 48xlarge: [192, 1536, 737] } }
  r7i.*: { volumes: { 48: 31, 64: 47, 96: 63, 192: 127 }, sizes: { large: [2, 16, 29], xlarge: [4, 32, 58], 2xlarge: [8, 64, 58], 4xlarge: [16, 128, 234], 8xlarge: [32, 256, 234], 12xlarge: [48, 384, 234], 16xlarge: [64, 512, 737], 24xlarge: [96, 768, 737], 48xlarge: [192, 1536, 737] } }
  r6g.*: { arch: arm64, sizes: { medium: [1, 8, 8], large: [2, 16, 29], xlarge: [4, 32, 58], 2xlarge: [8, 64, 58], 4xlarge: [16, 128, 234], 8xlarge: [32, 256, 234], 12xlarge: [48, 384, 234], 16xlarge: [64, 512, 737] } }
  r7g.*: { arch: arm64, sizes: { medium: [1, 8, 8], large: [2, 16, 29], xlarge: [4, 32, 58], 2xlarge: [8, 64, 58], 4xlarge: [16, 128, 234], 8xlarge: [32, 256, 234], 12xlarge: [48, 384, 234], 16xlarge: [64, 512, 737] } }
  g4dn.*: { volumes: { 32: 24, 48: 21, 64: 24 }, sizes: { xlarge: [4, 16, 29, 1], 2xlarge: [8, 32, 29, 1], 4xlarge: [16, 64, 29, 1], 8xlarge: [32, 128, 58, 1], 12xlarge: [48, 192, 234, 4], 16xlarge: [64, 256, 58, 1] } }
  g5.*: { volumes: { 32: 24, 48: 21, 64: 24, 96: 21, 192: 8 }, sizes: { xlarge: [4, 16, 58, 1], 2xlarge: [8, 32, 58, 1], 4xlarge: [16, 64, 234, 1], 8xlarge: [32, 128, 234, 1], 12xlarge: [48, 192, 737, 4], 16xlarge: [64, 256, 234, 1], 24xlarge: [96, 384, 737, 4], 48xlarge: [192, 768, 345, 8] } }
  g6.*: { volumes: { 48: 31, 64: 47, 96: 63, 192: 127 }, sizes: { xlarge: [4, 16, 58, 1], 2xlarge: [8, 32, 58, 1], 4xlarge: [16, 64, 234, 1], 8xlarge: [32, 128, 234, 1], 12xlarge: [48, 192, 234, 4], 16xlarge: [64, 256, 737, 1], 24xlarge: [96, 384, 737, 4], 48xlarge: [192, 768, 737, 8] } }
  p4d.*: { volumes: { 96: 27 }, sizes: { 24xlarge: [96, 1152, 737, 8] } }
  p5.*: { volumes: { 16: 31, 192: 63 }, sizes: { 4xlarge: [16, 256, 118, 1], 48xlarge: [192, 2048, 100, 8] } }

gcp:
  e2-standard-*: { sizes: { 2: [2, 8], 4: [4, 16], 8: [8, 32], 16: [16, 64], 32: [32, 128] } }
  e2-highmem-*: { sizes: { 2: [2, 16], 4: [4, 32], 8: [8, 64], 16: [16, 128] } }
  e2-highcpu-*: { sizes: { 2: [2, 2], 4: [4, 4], 8: [8, 8], 16: [16, 16], 32: [32, 32] } }
  n2-standard-*: { sizes: { 2: [2, 8], 4: [4, 16], 8: [8, 32], 16: [16, 64], 32: [32, 128], 48: [48, 192], 64: [64, 256], 80: [80, 320], 96: [96, 384], 128: [128, 512] } }
  n2-highmem-*: { sizes: { 2: [2, 16], 4: [4, 32], 8: [8, 64], 16: [16, 128], 32: [32, 256], 48: [48, 384], 64: [64, 512], 80: [80, 640], 96: [96, 768], 128: [128, 864] } }
  n2-highcpu-*: { sizes: { 2: [2, 2], 4: [4, 4], 8: [8, 8], 16: [16, 16], 32: [32, 32], 48: [48, 48], 64: [64, 64], 80: [80, 80], 96: [96, 96] } }
  n2d-standard-*: { sizes: { 2: [2, 8], 4: [4, 16], 8: [8, 32], 16: [16, 64], 32: [32, 128], 48: [48, 192], 64: [64, 256], 80: [80, 320], 96: [96, 384], 128: [128, 512], 224: [224, 896] } }
  n4-standard-*: { volumes: { 8: 15, 80: 31 }, sizes: { 2: [2, 8], 4: [4, 16], 8: [8, 32], 16: [16, 64], 32: [32, 128], 48: [48, 192], 64: [64, 256], 80: [80, 320] } }
  c2-standard-*: { sizes: { 4: [4, 16], 8: [8, 32], 16: [16, 64], 30: [30, 120], 60: [60, 240] } }
  c3-standard-*: { sizes: { 4: [4, 16], 8: [8, 32], 22: [22, 88], 44: [44, 176], 88: [88, 352], 176: [176, 704] } }
  t2a-standard-*: { arch: arm64, sizes: { 1: [1, 4], 2: [2, 8], 4: [4, 16], 8: [8, 32], 16: [16, 64], 32: [32, 128], 48: [48, 192] } }
  c4a-standard-*: { volumes: { 2: 7, 8: 15, 48: 31, 72: 63 }, arch: arm64, sizes: { 1: [1, 4], 2: [2, 8], 4: [4, 16], 8: [8, 32], 16: [16, 64], 32: [32, 128], 48: [48, 192], 64: [64, 256], 72: [72, 288] } }
  g2-standard-*: { accelerator: nvidia-l4, sizes: { 4: [4, 16, 1], 8: [8, 32, 1], 12: [12, 48, 1], 16: [16, 64, 1], 24: [24, 96, 2], 32: [32, 128, 1], 48: [48, 192, 4], 96: [96, 384, 8] } }
  a2-highgpu-*: { accelerator: nvidia-tesla-a100, sizes: { 1g: [12, 85, 1], 2g: [24, 170, 2], 4g: [48, 340, 4], 8g: [96, 680, 8] } }
  a3-highgpu-*: { accelerator: nvidia-h100-80gb, sizes: { 1g: [26, 234, 1], 2g: [52, 468, 2], 4g: [104, 936, 4], 8g: [208, 1872, 8] } }

azure:
  Standard_D*s_v5: { sizes: { 2: [2, 8], 4: [4, 16], 8: [8, 32], 16: [16, 64], 32: [32, 128], 48: [48, 192], 64: [64, 256], 96: [96, 384] } }
  Standard_D*as_v5: { sizes: { 2: [2, 8], 4: [4, 16], 8: [8, 32], 16: [16, 64], 32: [32, 128], 48: [48, 192], 64: [64, 256], 96: [96, 384] } }
  Standard_D*ds_v5: { sizes: { 2: [2, 8], 4: [4, 16], 8: [8, 32], 16: [16, 64], 32: [32, 128], 48: [48, 192], 64: [64, 256], 96: [96, 384] } }
  Standard_D*ps_v5: { arch: arm64, sizes: { 2: [2, 8], 4: [4, 16], 8: [8, 32], 16: [16, 64], 32: [32, 128], 48: [48, 192], 64: [64, 208] } }
  Standard_E*s_v5: { sizes: { 2: [2, 16], 4: [4, 32], 8: [8, 64], 16: [16, 128], 20: [20, 160], 32: [32, 256], 48: [48, 384], 64: [64, 512], 96: [96, 672], 104i: [104, 672] } }
  Standard_E*as_v5: { sizes: { 2: [2, 16], 4: [4, 32], 8: [8, 64], 16: [16, 128], 20: [20, 160], 32: [32, 256], 48: [48, 384], 64: [64, 512], 96: [96, 672], 112i: [112, 672] } }
  Standard_E*ps_v5: { arch: arm64, sizes: { 2: [2, 16], 4: [4, 32], 8: [8, 64], 16: [16, 128], 20: [20, 160], 32: [32, 208] } }
  Standard_F*s_v2: { sizes: { 2: [2, 4], 4: [4, 8], 8: [8, 16], 16: [16, 32], 32: [32, 64], 48: [48, 96], 64: [64, 128], 72: [72, 144] } }
  Standard_NC*as_T4_v3: { sizes: { 4: [4, 28, 1], 8: [8, 56, 1], 16: [16, 110, 1], 64: [64, 440, 4] } }
  Standard_NC*ads_A100_v4: { volumes: { 24: 8, 48: 16, 96: 32 }, sizes: { 24: [24, 220, 1], 48: [48, 440, 2], 96: [96, 880, 4] } }
  Standard_ND*asr_v4: { volumes: { 96: 16 }, sizes: { 96: [96, 900, 8] } }
  Standard_ND*isr_H100_v5: { volumes: { 96: 16 }, sizes: { 96: [96, 1900, 8] } }
