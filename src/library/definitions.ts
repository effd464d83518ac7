// Made from the schemas in config/. To renew it: npx vitest run test/interface -u

/** The `spec` of a Fleet. */
export interface FleetSpecDefinition {
  /** Seeds every random helper. Default: 0. */
  seed?: string | number | boolean;
  /**
   * Groups of Nodes.
   *
   * @maxItems 1000
   */
  nodes?: NodeGroupDefinition[];
  /**
   * Groups of Pods.
   *
   * @maxItems 1000
   */
  pods?: PodGroupDefinition[];
  /**
   * Groups of any other kinds. A template may hold several documents.
   *
   * @maxItems 1000
   */
  objects?: ObjectGroupDefinition[];
  /** Plain files of many objects, such as helm template prints. */
  manifests?: string | number | (string | number | boolean)[] | boolean;
}
export interface NodeGroupDefinition {
  /** Unique in the fleet. Objects are named <fleet>-<group>-<index>. */
  name: string | number | boolean;
  /** How many copies of the template. Default: 1, or the number of rows. */
  count?: string | number | boolean;
  /** Values may hold {{expressions}}. */
  labels?: Record<string, string | number | boolean>;
  /** Values may hold {{expressions}}. */
  annotations?: Record<string, string | number | boolean>;
  /** A template file, relative to this file. */
  template?: string | number | boolean;
  /** A CSV file: one object for each row, whose cells are {{row.COLUMN}}. */
  rows?: string | number | boolean;
  /** Data for the template and for expressions, as {{values.x}}. */
  values?: Record<string, unknown>;
  /** Fills each object to this size as stored, such as 10Ki, which is that of a real pod. */
  size?: string | number | boolean;
  /** A cloud machine type, such as m7g.2xlarge. */
  preset?: string | number | boolean;
  /** Applies that service's reservation, disk, pod limit and labels. Default: that of the preset's cloud. */
  provider?: 'eks' | 'gke' | 'aks' | 'none';
  /** Default: 32 cpu, 256Gi memory, 100Gi ephemeral-storage, 110 pods. */
  capacity?: Record<string, string | number | boolean>;
  /** Replaces what follows from capacity and kubelet settings. */
  allocatable?: Record<string, string | number | boolean>;
  /** What one node costs for an hour, in any currency. Recordings and fit use it. */
  price?: string | number | boolean;
  /** Such as kwok:{{name}}, by which an autoscaler knows the nodes as its own. */
  providerID?: string | number | boolean;
  /** Taints beside the one that marks a fake node. */
  taints?: {
    /** The key that a toleration must name. */
    key: string | number | boolean;
    /** Default: none. */
    value?: string | number | boolean;
    /** What happens to pods that do not tolerate it. */
    effect: 'NoSchedule' | 'PreferNoSchedule' | 'NoExecute';
  }[];
  /** false leaves out the taint that keeps ordinary pods off. */
  fakeTaint?: string | number | boolean;
  /** Dealt out evenly, by index. */
  zones?: string | number | (string | number | boolean)[] | boolean;
  /** Default: what the name of the zone implies. */
  region?: string | number | boolean;
  /** A range to cut a subnet from for each node: IPv4, IPv6, or one of each. */
  podCIDR?: string | number | (string | number | boolean)[] | boolean;
  /** The size of each node's subnet. Default: /24 and /64. */
  podCIDRPrefix?: {
    /** The length of the prefix. Default: 24. */
    ipv4?: string | number | boolean;
    /** The length of the prefix. Default: 64. */
    ipv6?: string | number | boolean;
  };
  /** A range to take an address from for each node: IPv4, IPv6, or one of each. */
  internalIP?: string | number | (string | number | boolean)[] | boolean;
  /**
   * For pods to claim by dynamic resource allocation.
   *
   * @maxItems 32
   */
  devices?: {
    /** Also the name of the DeviceClass, such as gpu.nvidia.com. */
    driver: string | number | boolean;
    /** On each node. Default: 1. */
    count?: string | number | boolean;
    /** Text, whole numbers, true or false, and versions such as 8.0.0. */
    attributes?: Record<string, string | number | boolean | Record<string, unknown>>;
    /** Such as memory: 80Gi. */
    capacity?: Record<string, string | number | boolean>;
  }[];
  /** What the nodes report, such as v1.34.3. Default: the version of the API server, with +fake. */
  kubeletVersion?: string | number | boolean;
  /** Inline, or the path of a file. */
  kubeletConfiguration?:
    | string
    | {
        /** What Kubernetes' own daemons take from the allocatable resources. */
        kubeReserved?: Record<string, string | number | boolean>;
        /** What the operating system takes from the allocatable resources. */
        systemReserved?: Record<string, string | number | boolean>;
        /** A CPU set, such as 0-3, that replaces both reservations of cpu. */
        reservedSystemCPUs?: string | number | boolean;
        /** Thresholds such as memory.available: 100Mi, which lower the allocatable resources. */
        evictionHard?: Record<string, string | number | boolean>;
        /** Keep the default thresholds that evictionHard does not name. */
        mergeDefaultEvictionSettings?: string | number | boolean;
        /** The most pods on a node. */
        maxPods?: string | number | boolean;
        /** The most pods for each core. 0 sets no limit. */
        podsPerCore?: string | number | boolean;
        /** The port that the node reports for its kubelet. */
        port?: string | number | boolean;
        /** Taints that each node has from the start. */
        registerWithTaints?: {
          /** The key that a toleration must name. */
          key: string | number | boolean;
          /** Default: none. */
          value?: string | number | boolean;
          /** What happens to pods that do not tolerate it. */
          effect: 'NoSchedule' | 'PreferNoSchedule' | 'NoExecute';
          [k: string]: unknown;
        }[];
        /** The duration of the lease, which is renewed at a quarter of it. */
        nodeLeaseDurationSeconds?: string | number | boolean;
        [k: string]: unknown;
      };
  /** Inline, or the path of a file. */
  kubeProxyConfiguration?: string | Record<string, unknown>;
}
export interface PodGroupDefinition {
  /** Unique in the fleet. Objects are named <fleet>-<group>-<index>. */
  name: string | number | boolean;
  /** How many copies of the template. Default: 1, or the number of rows. */
  count?: string | number | boolean;
  /** Values may hold {{expressions}}. */
  labels?: Record<string, string | number | boolean>;
  /** Values may hold {{expressions}}. */
  annotations?: Record<string, string | number | boolean>;
  /** A template file, relative to this file. */
  template?: string | number | boolean;
  /** A CSV file: one object for each row, whose cells are {{row.COLUMN}}. */
  rows?: string | number | boolean;
  /** Data for the template and for expressions, as {{values.x}}. */
  values?: Record<string, unknown>;
  /** One namespace, a list to deal objects out over, or an {{expression}}. */
  namespace?: string | number | (string | number | boolean)[] | boolean;
  /** Fills each object to this size as stored, such as 10Ki, which is that of a real pod. */
  size?: string | number | boolean;
  /** The requests of the first container, such as cpu: 500m. */
  requests?: Record<string, string | number | boolean>;
  /** The limits of the first container. GPUs and hugepages get one equal to their request. */
  limits?: Record<string, string | number | boolean>;
  /** Tolerations beside the one for fake nodes. */
  tolerations?: {
    /** The key of the taint. With none, and Exists, all taints match. */
    key?: string | number | boolean;
    /** Equal (the default) also compares the value. Gt and Lt compare it as a number, and need the feature gate TaintTolerationComparisonOperators. */
    operator?: 'Equal' | 'Exists' | 'Gt' | 'Lt';
    /** What the value of the taint is compared with. */
    value?: string | number | boolean;
    /** The effect of the taint. Default: any. */
    effect?: 'NoSchedule' | 'PreferNoSchedule' | 'NoExecute';
    /** How long a pod stays under a NoExecute taint. Default: for ever. */
    tolerationSeconds?: string | number | boolean;
  }[];
  /** The scheduler that is to place the pods. Default: default-scheduler. */
  schedulerName?: string | number | boolean;
  /** A PriorityClass of the cluster or of the fleet. */
  priorityClassName?: string | number | boolean;
  /** scheduler (the default) leaves it to the cluster; spread binds pod i to node i mod N. */
  placement?: 'scheduler' | 'spread';
  /** The node groups to run on. Default: all. */
  nodeGroups?: string | number | (string | number | boolean)[] | boolean;
}
export interface ObjectGroupDefinition {
  /** Unique in the fleet. Objects are named <fleet>-<group>-<index>. */
  name: string | number | boolean;
  /** How many copies of the template. Default: 1, or the number of rows. */
  count?: string | number | boolean;
  /** Values may hold {{expressions}}. */
  labels?: Record<string, string | number | boolean>;
  /** Values may hold {{expressions}}. */
  annotations?: Record<string, string | number | boolean>;
  /** A template file, relative to this file. */
  template?: string | number | boolean;
  /** A CSV file: one object for each row, whose cells are {{row.COLUMN}}. */
  rows?: string | number | boolean;
  /** Data for the template and for expressions, as {{values.x}}. */
  values?: Record<string, unknown>;
  /** One namespace, a list to deal objects out over, or an {{expression}}. */
  namespace?: string | number | (string | number | boolean)[] | boolean;
  /** The state that --wait and wait: ready wait for, such as condition=Ready. */
  readyWhen?: string | number | boolean;
}
/** The `spec` of a PodLifecycle. */
export interface LifecycleDefinition {
  /** Default: 0. */
  seed?: string | number | boolean;
  /** The first rule that matches a pod holds. */
  rules: {
    /** A label selector. Default: every pod. */
    selector?: string | number | boolean;
    /** Only the pods of these. Default: all. */
    namespaces?: string | number | (string | number | boolean)[] | boolean;
    /** From binding to Running: 5s, 1s..10s, logNormal(30s, 1), exponential(2m) or forever. Default: 0s. */
    startDelay?: string | number | boolean;
    /** From Running to Ready. Default: probes, which follows each container's startup and readiness probes. */
    readyDelay?: string | number | boolean;
    /** true is readyDelay: probes, and false is readyDelay: 0s. */
    probes?: string | number | boolean;
    /** From Running to exit. Default: 1s for the pods of Jobs, else forever. */
    runTime?: string | number | boolean;
    /** From deletion to gone. Default: 0s. */
    terminationDelay?: string | number | boolean;
    /** Makes a seeded share of the runs fail. */
    failure?: {
      /** The share of runs that end in failure, such as 10%. */
      share: string | number | boolean;
      /** Default: 1. */
      exitCode?: string | number | boolean;
      /** Default: Error. */
      reason?: string | number | boolean;
    };
    /** Of each container, for --with metrics: a quantity, or a share of its request such as 50%. */
    usage?: {
      /** Such as 200m or 50%. */
      cpu?: string | number | boolean;
      /** Such as 256Mi or 80%. */
      memory?: string | number | boolean;
    };
    /** What each container prints, for --with logs. */
    logs?: string | number | boolean;
    /** Hold a pod until its Secrets and ConfigMaps exist. */
    requireMounts?: string | number | boolean;
  }[];
}
/** The `spec` of a Scenario. */
export interface ScenarioSpecDefinition {
  /**
   * Programs to run against the cluster, and to measure, for as long as the play lasts.
   *
   * @maxItems 20
   */
  controllers?: ScenarioController[];
  /** Times objects until a state, such as databases.example.com:condition=Ready. */
  track?: string | number | (string | number | boolean)[] | boolean;
  /**
   * Played in order.
   *
   * @maxItems 1000
   */
  steps: StepDefinition[];
  /** Such as pods.pending == 0. A miss gives exit code 3. */
  expect?: (string | number | boolean)[];
}
export interface ScenarioController {
  /** Its metrics are under processes.NAME. */
  name: string | number | boolean;
  /**
   * The program and its arguments. No shell reads them, but $(NAME) is replaced by that variable, and {{values.x}} by that value.
   *
   * @minItems 1
   */
  run: (string | number | boolean)[];
  /** The manifests that its authors publish. The program stands in for their Deployment. */
  install?: string | number | (string | number | boolean)[] | boolean;
  /** Environment variables. */
  env?: Record<string, string | number | boolean>;
  /** The memory limit to compare with. It is not enforced. Default: the Deployment's. */
  limit?: string | number | boolean;
  /** A URL that answers with success once it is ready. */
  ready?: string | number | boolean;
  /** The URL of its Prometheus metrics. */
  metrics?: string | number | boolean;
  /** The URL of Go's profiler, which usually ends in /debug/pprof. */
  pprof?: string | number | boolean;
  /** The folder for the profiles. Default: profiles. */
  pprofDir?: string | number | boolean;
  /** Where the program serves the webhooks of its manifest. false leaves them out. */
  webhook?:
    | false
    | {
        /** Default: the port behind the manifest's Service, or 9443. */
        port?: string | number | boolean;
        /** Gets tls.crt and tls.key. Default: controller-runtime's own. */
        certDir?: string | number | boolean;
      };
  /** Also write its kubeconfig to this file, for a program that does not read KUBECONFIG. */
  writeKubeconfig?: string | number | boolean;
}
/** One step of a Scenario. It does one thing, and may have a name and a timeout. */
export interface StepDefinition {
  /** Gives the step its own metrics, under steps.NAME. */
  name?: string | number | boolean;
  /** The step fails if it takes longer. Default: 10m for each wait and drain. */
  timeout?: string | number | boolean;
  /** Creates or updates plain manifests, or another Fleet. */
  apply?: string | number | boolean;
  /** Deletes what apply, or the fleet, made from this file. */
  delete?: string | number | boolean;
  /** Resizes a group. */
  scale?: {
    /** The name of a group. */
    group: string | number | boolean;
    /** The number of copies that it is to have. */
    count: string | number | boolean;
    /** Adds or removes so many a second, whether or not the cluster keeps up. Default: all at once. */
    rate?: string | number | boolean;
    /** With rate: even (the default) for equal gaps, or poisson for random ones. */
    arrivals?: 'even' | 'poisson';
  };
  /** Scales a group to each count in turn, waits until all is ready, and measures. */
  grow?: {
    /** The name of a group. */
    group: string | number | boolean;
    /**
     * The sizes, from the smallest to the largest.
     *
     * @minItems 1
     * @maxItems 50
     */
    counts: (string | number | boolean)[];
    /** Stop at the first count whose own metrics meet this expectation. */
    until?: string | number | boolean;
    /** A controller to restart at each count. */
    restart?: string | number | boolean;
  };
  /** Changes the values of a seeded share of a group, once or again and again. */
  update?: {
    /** The name of a group. */
    group: string | number | boolean;
    /** The share of the group to change in each round. Default: 100. */
    percent?: string | number | boolean;
    /** The new values. A text may hold {{expressions}}, in which revision numbers the rounds. */
    set: Record<string, unknown>;
    /** The time from one round to the next. Default: there is one round. */
    every?: string | number | boolean;
    /** With every: how long to go on. */
    for?: string | number | boolean;
  };
  /** Deletes and recreates a seeded share of a group. */
  churn?: {
    /** The name of a group. */
    group: string | number | boolean;
    /** The share of the group to replace in each round. */
    percent: string | number | boolean;
    /** The time from one round to the next. */
    every: string | number | boolean;
    /** How long to go on. */
    for: string | number | boolean;
  };
  /** Takes nodes down. */
  fail?: {
    /** Only the nodes of this fleet. It may exist already, and the play then puts back what it changed. */
    fleet?: string | number | boolean;
    /** Only the nodes of these groups. A controller's name stands for the nodes that it made. */
    group?: string | number | (string | number | boolean)[] | boolean;
    /** Only nodes in these zones. */
    zone?: string | number | (string | number | boolean)[] | boolean;
    /** Only nodes with these labels. */
    selector?: string | number | boolean;
    /** So many of them, drawn by the fleet's seed. */
    count?: string | number | boolean;
    /** This share of them, from 0 to 100. */
    percent?: string | number | boolean;
    /** unreachable (the default): the machine dies. not-ready: its kubelet reports trouble. */
    mode?: 'unreachable' | 'not-ready';
    /** Until Kubernetes sees the failure. Default: about 50s, or 0s if not-ready. */
    detect?: string | number | boolean;
    /** Start the eviction on all nodes at once, not on one of a zone every 10 s. */
    taintAtOnce?: string | number | boolean;
  };
  /** Brings failed nodes back. {} means all. */
  recover?: {
    /** Only the nodes of this fleet. It may exist already, and the play then puts back what it changed. */
    fleet?: string | number | boolean;
    /** Only the nodes of these groups. A controller's name stands for the nodes that it made. */
    group?: string | number | (string | number | boolean)[] | boolean;
    /** Only nodes in these zones. */
    zone?: string | number | (string | number | boolean)[] | boolean;
    /** Only nodes with these labels. */
    selector?: string | number | boolean;
    /** So many of them, drawn by the fleet's seed. */
    count?: string | number | boolean;
    /** This share of them, from 0 to 100. */
    percent?: string | number | boolean;
  };
  /** Cordons nodes and evicts their pods, within disruption budgets. */
  drain?: {
    /** Only the nodes of this fleet. It may exist already, and the play then puts back what it changed. */
    fleet?: string | number | boolean;
    /** Only the nodes of these groups. A controller's name stands for the nodes that it made. */
    group?: string | number | (string | number | boolean)[] | boolean;
    /** Only nodes in these zones. */
    zone?: string | number | (string | number | boolean)[] | boolean;
    /** Only nodes with these labels. */
    selector?: string | number | boolean;
    /** So many of them, drawn by the fleet's seed. */
    count?: string | number | boolean;
    /** This share of them, from 0 to 100. */
    percent?: string | number | boolean;
  };
  /** Lets pods onto drained nodes again. {} means all. */
  uncordon?: {
    /** Only the nodes of this fleet. It may exist already, and the play then puts back what it changed. */
    fleet?: string | number | boolean;
    /** Only the nodes of these groups. A controller's name stands for the nodes that it made. */
    group?: string | number | (string | number | boolean)[] | boolean;
    /** Only nodes in these zones. */
    zone?: string | number | (string | number | boolean)[] | boolean;
    /** Only nodes with these labels. */
    selector?: string | number | boolean;
    /** So many of them, drawn by the fleet's seed. */
    count?: string | number | boolean;
    /** This share of them, from 0 to 100. */
    percent?: string | number | boolean;
  };
  /** Drains nodes for the notice, and then deletes them. */
  reclaim?: {
    /** Only the nodes of this fleet. It may exist already, and the play then puts back what it changed. */
    fleet?: string | number | boolean;
    /** Only the nodes of these groups. A controller's name stands for the nodes that it made. */
    group?: string | number | (string | number | boolean)[] | boolean;
    /** Only nodes in these zones. */
    zone?: string | number | (string | number | boolean)[] | boolean;
    /** Only nodes with these labels. */
    selector?: string | number | boolean;
    /** So many of them, drawn by the fleet's seed. */
    count?: string | number | boolean;
    /** This share of them, from 0 to 100. */
    percent?: string | number | boolean;
    /** The time for the drain. Default: 0s. */
    notice?: string | number | boolean;
  };
  /** Adds new nodes, drains and deletes as many old ones, and repeats. */
  roll?: {
    /** Only the nodes of this fleet. It may exist already, and the play then puts back what it changed. */
    fleet?: string | number | boolean;
    /** Only the nodes of these groups. A controller's name stands for the nodes that it made. */
    group?: string | number | (string | number | boolean)[] | boolean;
    /** Only nodes in these zones. */
    zone?: string | number | (string | number | boolean)[] | boolean;
    /** Only nodes with these labels. */
    selector?: string | number | boolean;
    /** So many of them, drawn by the fleet's seed. */
    count?: string | number | boolean;
    /** This share of them, from 0 to 100. */
    percent?: string | number | boolean;
    /** How many new nodes come before old ones go. Default: 1. */
    surge?: string | number | boolean;
    /** How many more old nodes go before their replacements come. Default: 0, or 1 if surge is 0. */
    unavailable?: string | number | boolean;
    /** Of the new nodes. */
    kubeletVersion?: string | number | boolean;
  };
  /** Creates and deletes an object for each row, by a timetable. */
  replay?: {
    /** A CSV file, whose cells the template sees as {{row.COLUMN}}. */
    rows: string | number | boolean;
    /** The template that is filled in for each row. */
    template: string | number | boolean;
    /** One namespace, a list to deal objects out over, or an {{expression}}. */
    namespace?: string | number | (string | number | boolean)[] | boolean;
    /** The column of the second, or the date and time, at which to create. Default: all at once. */
    at?: string | number | boolean;
    /** The column of the time at which to delete. Default: never. */
    until?: string | number | boolean;
    /** 60 plays a minute in a second. Default: 1. */
    speed?: string | number | boolean;
  };
  /**
   * A program and its arguments. No shell reads them.
   *
   * @minItems 1
   */
  run?: (string | number | boolean)[];
  /** Ends this controller, starts it again, and waits until it has settled. */
  restart?: string | number | boolean;
  /** With run: go on at once, and end the program when the play ends. */
  background?: string | number | boolean;
  /** ready, finished, settled, stable, a pause such as 30s, { ready: [...] } or { stable: 2m }. */
  wait?:
    | {
        /** Deployments, StatefulSets or Jobs, each as NAMESPACE/NAME. */
        ready?: string | number | (string | number | boolean)[] | boolean;
        /** The time for which no node may come or go. */
        stable?: string | number | boolean;
      }
    | (string | number | boolean);
  /**
   * Steps to play at the same time.
   *
   * @maxItems 1000
   */
  together?: StepDefinition[];
  /** Plays steps several times. One with a name gets metrics for each round, and for all. */
  repeat?: {
    /** The number of rounds. */
    times: string | number | boolean;
    /**
     * Played in order in each round.
     *
     * @minItems 1
     * @maxItems 1000
     */
    steps: StepDefinition[];
  };
}
