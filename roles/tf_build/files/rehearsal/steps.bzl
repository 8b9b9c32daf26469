"""Bazel's own rules for C would fetch others from the network."""

def _step(ctx):
    done = ctx.actions.declare_file(ctx.label.name + ".done")
    ctx.actions.run_shell(
        inputs = ctx.files.sources,
        outputs = [done],
        command = "bash -e %s.sh && touch %s" % (ctx.label.name, done.path),
        progress_message = "The rehearsal's step " + ctx.label.name,
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([done]))]

step = rule(_step, attrs = {"sources": attr.label_list(allow_files = True)})

def _bare(ctx):
    done = ctx.actions.declare_file("bare.done")
    ctx.actions.run(
        executable = "/bin/sh",
        arguments = ["-c", ": > " + done.path],
        outputs = [done],
        progress_message = "The rehearsal's step bare",
    )
    return [DefaultInfo(files = depset([done]))]

bare = rule(_bare)
