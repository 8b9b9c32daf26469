---
# JSON Schema of the catalog: one property for each of its files.
$defs:
  version: {type: string, pattern: '^\d+(\.\d+)*(\.post\d+)?$'}
  versions: {type: array, items: {$ref: "#/$defs/version"}}
  build: {type: string, pattern: '^(\d+(\.\d+)*( \w+)?|[\w.*+-]+ \w+-\d+)$'}
  range: {type: string, pattern: '^([<>=!]=?[\d.*]+,?)+$'}
  ranges: {type: object, additionalProperties: {$ref: "#/$defs/range"}}
  capabilities: {type: array, items: {type: string, pattern: '^\d+\.\d[af]?$'}}
  words: {type: array, items: {type: string}}
  source: {enum: [pypi, conda, apt]}
  component: {type: string}  # The name of a record in plugins/module_utils/common/components.py.
  packages: {type: object, additionalProperties: {$ref: "#/$defs/build"}}
  pythons: {type: object, additionalProperties: {$ref: "#/$defs/versions"}}
  place: {type: array, items: {type: string}, minItems: 2, maxItems: 2}
  targets: {type: array, items: {type: string, pattern: '^gfx[0-9a-f]+$'}}
  builds:
    type: array
    items:
      type: object
      additionalProperties: false
      required: [component, source]
      oneOf: [{required: [package, versions]}, {required: [packages, version]}]
      properties:
        component: {$ref: "#/$defs/component"}
        source: {$ref: "#/$defs/source"}
        package: {type: string}
        versions: {type: array, items: {$ref: "#/$defs/build"}}
        packages: {$ref: "#/$defs/packages"}
        version: {$ref: "#/$defs/version"}
        cuda: {$ref: "#/$defs/range"}
        pythons: {$ref: "#/$defs/range"}
        replaces: {type: string}

type: object
additionalProperties: false
properties:
  wheels:
    type: array
    items:
      type: object
      additionalProperties: false
      required: [package, arch, versions, glibc, glibcxx, executable_stack, links, optional_links]
      properties:
        package: {type: string}
        arch: {enum: [x86_64, aarch64]}
        versions:
          type: object
          propertyNames: {$ref: "#/$defs/version"}
          additionalProperties: {$ref: "#/$defs/versions"}
        glibc: {$ref: "#/$defs/version"}
        glibcxx: {$ref: "#/$defs/version"}
        executable_stack: {type: boolean}
        links: {$ref: "#/$defs/words"}
        optional_links: {$ref: "#/$defs/words"}
        rocm:
          type: object
          additionalProperties: false
          required: [version, targets, ignores]
          properties:
            version: {$ref: "#/$defs/version"}
            targets: {$ref: "#/$defs/targets"}
            ignores: {$ref: "#/$defs/targets"}
        cuda:
          type: object
          additionalProperties: false
          required: [version, cudnn, kernels, opens, declares]
          properties:
            version: {$ref: "#/$defs/version"}
            cudnn: {$ref: "#/$defs/version"}
            kernels:
              type: object
              required: [cpp]
              propertyNames: {enum: [cpp, mlir, nccl]}
              additionalProperties:
                additionalProperties: false
                required: [machine_code, ptx, ptx_version]
                properties:
                  machine_code: {$ref: "#/$defs/capabilities"}
                  ptx: {$ref: "#/$defs/capabilities"}
                  ptx_version: {anyOf: [{$ref: "#/$defs/version"}, {type: "null"}]}
            ranges: {$ref: "#/$defs/ranges"}
            opens: {$ref: "#/$defs/words"}
            tensorrt: {$ref: "#/$defs/version"}
            declares: {type: object, additionalProperties: {$ref: "#/$defs/version"}}

  rules:
    type: array
    items:
      type: object
      additionalProperties: false
      required: [releases, reason]
      minProperties: 3
      dependentRequired: {beside: [bounds], xla_flags: [gpus]}
      properties:
        releases: {$ref: "#/$defs/range"}
        reason: {type: string, minLength: 10}
        id: {type: string}
        lacks: {type: array, items: {enum: [session, fit, autograph, xla]}}
        cpu_flags: {$ref: "#/$defs/words"}
        cudnn: {$ref: "#/$defs/version"}
        tensorrt: {$ref: "#/$defs/version"}
        tensorrt_soname: {$ref: "#/$defs/version"}
        wheel: {type: string}
        variables: {type: object, additionalProperties: {type: string}}
        gpus: {$ref: "#/$defs/range"}
        libraries: {$ref: "#/$defs/ranges"}
        xla_flags: {$ref: "#/$defs/words"}
        keras2: {type: string}
        extra: {type: string}
        pythons: {$ref: "#/$defs/range"}
        beside: {type: string}
        yields: {const: true}
        bounds: {$ref: "#/$defs/words"}
        requires: {$ref: "#/$defs/words"}

  cuda:
    type: array
    items:
      type: object
      additionalProperties: false
      required: [version, driver, ptx, runs_on, provides, source, packages]
      properties:
        version: {$ref: "#/$defs/version"}
        driver: {$ref: "#/$defs/version"}
        ptx: {$ref: "#/$defs/version"}
        runs_on: {$ref: "#/$defs/version"}
        provides: {$ref: "#/$defs/words"}
        source: {$ref: "#/$defs/source"}
        packages: {$ref: "#/$defs/packages"}

  tools: {$ref: "#/$defs/builds"}

  vendors:
    type: object
    additionalProperties: false
    required: [sources, repositories, licences]
    properties:
      sources: {type: object, additionalProperties: {type: string, pattern: '^https://'}}
      repositories:
        type: object
        additionalProperties:
          type: object
          additionalProperties: false
          required: [source, path, key, fingerprints]
          dependentRequired: {suite: [area], area: [suite]}
          properties:
            source: {type: string}
            path: {type: string}
            key: {type: string}
            fingerprints: {type: array, minItems: 1, items: {type: string, pattern: '^[0-9A-F]{40}$'}}
            suite: {type: string}
            area: {type: string}
      licences:
        type: array
        items: {type: object, required: [of, name, url], maxProperties: 3, additionalProperties: {type: string}}

  libraries:
    type: object
    additionalProperties: false
    required: [builds, faults]
    properties:
      builds: {$ref: "#/$defs/builds"}
      faults:
        type: array
        items:
          type: object
          additionalProperties: false
          required: [component, versions, reason]
          properties:
            component: {$ref: "#/$defs/component"}
            versions: {$ref: "#/$defs/range"}
            gpus: {$ref: "#/$defs/range"}
            reason: {type: string, minLength: 10}

  gpus:
    type: object
    additionalProperties: false
    required: [nvidia]
    properties:
      nvidia:
        type: array
        items:
          type: object
          additionalProperties: false
          required: [capability, name, cuda, cudnn, ptxas, tensorrt, driver, chips]
          properties:
            capability: {$ref: "#/$defs/version"}
            name: {type: string}
            cuda: {$ref: "#/$defs/range"}
            cudnn: {$ref: "#/$defs/range"}
            ptxas: {$ref: "#/$defs/range"}
            tensorrt: {$ref: "#/$defs/range"}
            nccl: {$ref: "#/$defs/range"}
            prefers: {$ref: "#/$defs/ranges"}
            driver: {type: integer}
            last_driver: {type: integer}
            chips: {$ref: "#/$defs/words"}

  cards:
    additionalProperties: false
    required: [cards, arm, machines]
    properties:
      arm: {$ref: "#/$defs/words"}
      cards:
        additionalProperties: false
        properties:
          nvidia: {propertyNames: {$ref: "#/$defs/version"}, additionalProperties: {$ref: "#/$defs/words"}}
          amd: {propertyNames: {pattern: '^gfx[0-9a-f]+$'}, additionalProperties: {$ref: "#/$defs/words"}}
      machines: {additionalProperties: {type: string}}

  patches:
    additionalProperties:
      additionalProperties:
        required: [before, after]
        additionalProperties: {type: string, pattern: '^[0-9a-f]{64}$'}

  sources:
    required: [tensorflow, bazel]
    additionalProperties:
      required: [at, sha256]
      properties:
        sha256: {additionalProperties: {type: string, pattern: '^[0-9a-f]{64}$'}}

  builds:
    additionalProperties: false
    properties:
      needs: {required: [memory, memory_for_a_job, disk]}
      options: {additionalProperties: {$ref: "#/$defs/range"}}
      cpu_flags: {additionalProperties: {$ref: "#/$defs/words"}}
      tools: {type: array, items: {required: [releases, bazel, compiler], maxProperties: 3}}
      newest_cuda: {required: [before, cuda], maxProperties: 2}
      helpers: {$ref: "#/$defs/packages"}
      steps:
        type: array
        items:
          additionalProperties: false
          required: [releases]
          properties:
            releases: {$ref: "#/$defs/range"}
            when: {$ref: "#/$defs/words"}
            answers: {additionalProperties: {type: string}}
            options: {$ref: "#/$defs/words"}
            packages: {$ref: "#/$defs/words"}
            tools: {$ref: "#/$defs/packages"}
            of_the_builder: {$ref: "#/$defs/words"}
            edits: {type: array, items: {required: [file, after, add], maxProperties: 3}}
            rehearsal: {additionalProperties: {type: string}}
            target: {type: string}
            packager: {$ref: "#/$defs/words"}
            wheels_in: {type: string}

  tuning:
    type: array
    items:
      additionalProperties: false
      required: [releases, reason]
      properties:
        releases: {$ref: "#/$defs/range"}
        reason: {type: string, minLength: 10}
        cpu_flags: {type: array, items: {enum: [avx, avx2]}}  # A hardware class knows no others.
        packages: {$ref: "#/$defs/words"}
        wheel: {type: string}
        variables: {additionalProperties: {type: string}}
        at_start: {type: array, items: {enum: [OMP_NUM_THREADS, TF_NUM_INTRAOP_THREADS, TF_NUM_INTEROP_THREADS,
                                               MKL_DEBUG_CPU_TYPE, TF_ENABLE_ONEDNN_OPTS]}}
        faster: {type: string}
        slower: {type: string}
        mkl_dnn: {const: true}

  overlaps: {type: object, additionalProperties: {type: array, items: {type: string}}}

  community:
    additionalProperties: false
    required: [linked, wheels]
    properties:
      makers: {type: array}
      linked:
        type: array
        items:
          oneOf: [{required: [sonames, mpi]}, {required: [sonames, name, version, source, packages]}]
          propertyNames: {enum: [sonames, mpi, as, name, version, source, packages]}
      wheels:
        type: array
        items:
          required: [maker, tag, package, version, pythons, glibc, cpu_flags, at]
          dependentRequired: {cuda: [cudnn, gpus]}
          properties:
            version: {$ref: "#/$defs/version"}
            at: {$ref: "#/$defs/place"}
          propertyNames:
            enum: [maker, tag, package, version, local, pythons, glibc, cpu_flags, at, cuda, cudnn, nccl, tensorrt,
                   gpus, links, waives, lacks]

  rocm:
    type: object
    additionalProperties: false
    required: [suites, forms, releases, host_packages, overrides, integrated, pci]
    properties:
      suites: {additionalProperties: {type: string}}
      forms:
        additionalProperties:
          required: [packages, libraries]
          propertyNames: {enum: [packages, if_there, without, libraries, lacks, borrowed, replaced]}
      releases:
        type: array
        items:
          additionalProperties: false
          required: [version, form, at, systems, targets]
          dependentRequired: {wheels: [wheels_at]}
          properties:
            version: {$ref: "#/$defs/version"}
            form: {enum: [apt, pip, debian]}
            at: {$ref: "#/$defs/place"}
            suite: {type: string}
            amdgpu: {$ref: "#/$defs/version"}
            systems: {$ref: "#/$defs/words"}
            targets: {$ref: "#/$defs/targets"}
            wheels_at: {$ref: "#/$defs/place"}
            wheels: {$ref: "#/$defs/pythons"}
      host_packages:
        type: array
        items:
          additionalProperties: false
          required: [rocm, reason, packages]
          properties:
            rocm: {$ref: "#/$defs/range"}
            reason: {type: string, minLength: 10}
            packages: {additionalProperties: {$ref: "#/$defs/words"}}
            certain: {type: boolean}
            for_the_gpu: {type: boolean}
      overrides: {additionalProperties: {$ref: "#/$defs/targets"}}
      integrated: {$ref: "#/$defs/targets"}
      pci: {additionalProperties: {$ref: "#/$defs/words"}}

  drivers:
    type: object
    additionalProperties: false
    required: [offers, repositories, open_from, last_branch, without_open, packages]
    properties:
      offers:
        additionalProperties:
          propertyNames: {enum: [ubuntu, debian, nvidia]}
          additionalProperties: {type: array, items: {type: integer}}
      repositories: {additionalProperties: {type: string}}
      open_from: {type: integer}
      last_branch: {additionalProperties: {type: integer}}
      without_open: {$ref: "#/$defs/words"}
      packages:
        type: array
        items:
          required: [source, headless, desktop]
          propertyNames: {enum: [source, branches, open, headless, desktop, signed, dkms, fabric]}

  pci:
    type: object
    propertyNames: {pattern: '^[0-9a-f]{4}-[0-9a-f]{4}$'}
    additionalProperties: {$ref: "#/$defs/version"}

  conda_names:
    type: object
    required: [on_pypi, left_out, not_from_files, programs]
    properties:
      programs: {$ref: "#/$defs/words"}
    additionalProperties: {type: object, additionalProperties: {type: string}}

  package_names:
    type: object
    additionalProperties: false
    required: [tensorflow, with_a_nightly, renamed, other_systems]
    properties:
      tensorflow: {type: array, items: {required: [pattern], maxProperties: 2}}
      with_a_nightly: {type: string}
      renamed: {type: object, additionalProperties: {type: string}}
      other_systems: {type: object, additionalProperties: {type: string}}

  native:
    type: object
    additionalProperties: false
    required: [libraries, needs, uses, headers]
    properties:
      headers: {type: object, additionalProperties: {$ref: "#/$defs/place"}}
      libraries: {type: object, additionalProperties: {type: string}}
      needs:
        type: array
        items:
          type: object
          additionalProperties: false
          required: [packages]
          properties:
            packages: {$ref: "#/$defs/words"}
            program: {type: string}
            library: {type: string}
            unless_compiled: {type: boolean}
      uses: {type: object, additionalProperties: {type: string}}

  code:
    type: object
    additionalProperties: false
    required: [narrowed, keras_calls, eager, needs, errors, native, heavy, extras, not_installable, preferred,
               too_common, also_known, system_packages]
    patternProperties:
      ^(narrowed|keras_calls|needs|errors|extras|preferred|system_packages)$: {additionalProperties: {type: string}}
      ^(eager|native|heavy|too_common|also_known)$: {$ref: "#/$defs/words"}
      ^not_installable$: {additionalProperties: {$ref: "#/$defs/words"}}

  wheel_links: {type: object, additionalProperties: {$ref: "#/$defs/words"}}

  companions:
    type: object
    required: [packages, tensorflows_own, bounds, with_ops, by_name, undeclared, fragile]
    properties:
      bounds: {type: object, additionalProperties: {type: string}}
      never_newer: {type: object, additionalProperties: {type: string}}
    additionalProperties: {$ref: "#/$defs/words"}

  companion_runs:
    type: object
    propertyNames: {$ref: "#/$defs/version"}
    additionalProperties:
      type: object
      additionalProperties:
        type: object
        additionalProperties: false
        properties:
          version: {$ref: "#/$defs/version"}
          bounds: {$ref: "#/$defs/words"}
          requires: {$ref: "#/$defs/words"}
          keras2: {const: true}
          full_wheel: {const: true}

  dates:
    type: object
    propertyNames: {$ref: "#/$defs/version"}
    additionalProperties: {type: string, pattern: '^\d{4}-\d\d-\d\d$'}

  vgpu:
    type: object
    propertyNames: {pattern: '^[0-9a-f]{4}$'}
    additionalProperties: {type: array, items: {type: string, pattern: '^[0-9a-f]{4}-[0-9a-f]{4}$'}}

  compiling:
    type: object
    additionalProperties: false
    properties:
      compiler: {required: [version, packages, sysroots, releases, op_standards], maxProperties: 5}
      cmake: {required: [version, packages], maxProperties: 2}
      horovod: {required: [version, releases, variables, cuda_variables], maxProperties: 4}
      source_packages: {type: array, items: {required: [name, version, requires-dist], maxProperties: 3}}
      dependencies: {type: object, additionalProperties: {$ref: "#/$defs/words"}}
      tensorflows_source_packages: {$ref: "#/$defs/words"}
      always_source: {$ref: "#/$defs/words"}
      optional_extensions: {$ref: "#/$defs/words"}
      build_bounds: {type: object, additionalProperties: {type: string}}
      preferred_tools: {type: array, items: {required: [name, version], maxProperties: 4}}
      undeclared: {type: object, additionalProperties: {type: string}}

  platform:
    type: object
    additionalProperties: false
    required: [pythons, installers, glibc]
    properties:
      pythons: {$ref: "#/$defs/versions"}
      glibc: {type: object, additionalProperties: {$ref: "#/$defs/version"}}
      programs: {type: object, additionalProperties: {$ref: "#/$defs/version"}}
      codenames: {type: object, additionalProperties: {type: string}}
      installers:
        type: object
        required: [uv, micromamba]
        additionalProperties:
          type: object
          required: [source, version]
          properties:
            source: {$ref: "#/$defs/source"}
            version: {$ref: "#/$defs/version"}
