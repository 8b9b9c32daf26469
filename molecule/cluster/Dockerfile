ARG BASE
FROM $BASE
RUN apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends slurm-wlm lmod iproute2 procps \
 && useradd --create-home --shell /bin/bash tester && echo CgroupPlugin=cgroup/v1 > /etc/slurm/cgroup.conf
COPY slurm.conf /etc/slurm/
