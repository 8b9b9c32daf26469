---
# JSON Schema of a lock, format 1. Names reach paths and shell scripts on hosts, so their patterns are strict.
$defs:
  name: {type: string, pattern: '^[A-Za-z0-9_][A-Za-z0-9_.+!~-]*$(?!\n)'}
  names: {type: array, items: {$ref: "#/$defs/name"}}
  lists: {type: object, additionalProperties: {type: array, items: {type: string}}}
  version: {type: string, pattern: '^\d+(\.\d+)*(\.post\d+)?$(?!\n)'}
  variables: {type: object, propertyNames: {pattern: '^[A-Z][A-Z0-9_]*$(?!\n)'}, additionalProperties: {type: string}}
  # lockfile/text.py gives each of these two an enum, from the records in components.py and file_sources.py.
  component: {type: string}
  source: {type: string}

type: object
required: [format, request, stack, needs, runtime, warnings, files, total]
properties:
  format: {const: 1}
  request: {type: object}
  stack:
    type: object
    additionalProperties: false
    required: [tensorflow, package, python, accelerator, components]
    properties:
      tensorflow: {$ref: "#/$defs/version"}
      package: {$ref: "#/$defs/name"}
      python: {$ref: "#/$defs/version"}
      accelerator: {enum: [cpu, cuda, rocm]}
      components: {type: object, additionalProperties: {$ref: "#/$defs/name"}}
  needs:
    type: object
    additionalProperties: false
    required: [glibc, cpu_flags, nvidia_driver]
    properties:
      glibc: {$ref: "#/$defs/version"}
      cpu_flags: {$ref: "#/$defs/names"}
      nvidia_driver: {anyOf: [{$ref: "#/$defs/version"}, {type: "null"}]}
      gfx: {$ref: "#/$defs/names"}
      lacks: {$ref: "#/$defs/names"}
      packages: {type: array, items: {type: string, pattern: '^[a-z0-9][a-z0-9.+-]*( \| [a-z0-9][a-z0-9.+-]*)*$(?!\n)'}}
  runtime:
    type: object
    additionalProperties: false
    required: [libraries, variables, checks]
    properties:
      libraries: {$ref: "#/$defs/names"}
      checks: {$ref: "#/$defs/names"}
      bounds: {type: array, items: {type: string, pattern: '^[a-z0-9][\w.*,<>=!~-]*$(?!\n)'}}
      op_standard: {type: string, pattern: '^c\+\+\d\d$(?!\n)'}
      linked: {type: object, propertyNames: {$ref: "#/$defs/name"}, additionalProperties: {$ref: "#/$defs/name"}}
      variables: {$ref: "#/$defs/variables"}
      xla_flags: {type: array, items: {type: string, pattern: '^--xla_\w+=\w+$(?!\n)'}}
      programs: {$ref: "#/$defs/names"}
      supplied: {type: object, propertyNames: {$ref: "#/$defs/name"}, additionalProperties: {$ref: "#/$defs/name"}}
  sections: {$ref: "#/$defs/lists"}
  dependencies: {$ref: "#/$defs/lists"}
  builds:
    type: object
    additionalProperties:
      type: object
      additionalProperties: false
      required: [tools, against, variables]
      properties:
        tools: {type: object, additionalProperties: {$ref: "#/$defs/name"}}
        against: {$ref: "#/$defs/names"}
        variables: {$ref: "#/$defs/variables"}
  projects:
    type: array
    items:
      type: object
      additionalProperties: false
      required: [name, origin, requires]
      properties:
        name: {$ref: "#/$defs/name"}
        origin: {type: string, minLength: 1}
        requires: {type: array, items: {type: string}}
  repairs:
    type: array
    items:
      type: object
      additionalProperties: false
      required: [reason]
      properties:
        reason: {type: string}
        culprit: {$ref: "#/$defs/name"}
        bounds: {type: array, items: {type: string, pattern: '^[a-z0-9][a-z0-9-]*<=?\d[\w.!]*$(?!\n)'}}
        packages: {$ref: "#/$defs/names"}
        extras: {type: array, items: {enum: [keras2]}}
  patches:
    type: array
    items:
      type: object
      additionalProperties: false
      required: [name, file, before, after]
      properties:
        name: {enum: [portable-ptx]}
        file: {type: string, pattern: '^tensorflow/\w[\w.]*$(?!\n)'}
        before: {type: string, pattern: '^[0-9a-f]{64}$(?!\n)'}
        after: {type: string, pattern: '^[0-9a-f]{64}$(?!\n)'}
  indexes: {type: string}
  optimizations: {type: array, items: {type: string}}
  warnings:
    type: array
    items:
      type: object
      required: [code, message, fix]
      maxProperties: 3
      additionalProperties: {type: string}
  files:
    type: array
    items:
      type: object
      additionalProperties: false
      required: [name, version, component, source, file, size, sha256]
      properties:
        name: {$ref: "#/$defs/name"}
        version: {$ref: "#/$defs/name"}
        component: {$ref: "#/$defs/component"}
        source: {$ref: "#/$defs/source"}
        file: {type: string, pattern: '^([A-Za-z0-9_][A-Za-z0-9_.+!~-]*(/(?!$)|$(?!\n)))+$'}
        origin: {type: string}
        size: {type: integer, minimum: 1}
        sha256: {type: string, pattern: '^[0-9a-f]{64}$(?!\n)'}
  total:
    type: object
    required: [files]
    properties:
      files: {type: integer}
