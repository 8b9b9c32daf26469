"""It runs patchelf as the last action of 2.17 and 2.18 does: with no environment, unless the recipe's edit adds one."""

def _packing(ctx):
    done = ctx.actions.declare_file("packing.done")
    ctx.actions.run(
        executable = "/bin/sh",
        arguments = ["-c", "patchelf --version > " + done.path],
        outputs = [done],
        progress_message = "The rehearsal's step packing",
    )
    return [DefaultInfo(files = depset([done]))]

packing = rule(_packing)
