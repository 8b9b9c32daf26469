---
argument_specs:
  main:
    short_description: Install a locked, verified TensorFlow stack, and make it live
    description:
      - The whole job. It plans, and then includes the roles that this host needs.
      - It always sets C(tfrig_gpu_box_result), with C(changed), C(failed), C(report) and, after a failure, C(msg).
      - It reads every variable of the role C(tfrig.stack.plan). Its first task checks them, so that a mistake reaches
        the result and the report too.
    options: {}
