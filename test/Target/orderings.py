# An atomic keeps the ordering and the scope that its author chose, whatever there is to order.
# DEFINE: %{run} = nereid compile %s signal 'flag=*f32'
# RUN: %{run} SEM=None SCOPE=None | FileCheck %s --check-prefix IMPLICIT --implicit-check-not fence
# RUN: %{run} SEM=acq_rel SCOPE=None | FileCheck %s -DSCOPE=gpu --check-prefixes RELEASE,ACQUIRE
# RUN: %{run} SEM=None SCOPE=gpu | FileCheck %s -DSCOPE=gpu --check-prefixes RELEASE,ACQUIRE
# RUN: %{run} SEM=release SCOPE=sys | FileCheck %s -DSCOPE=sys --check-prefix RELEASE
# RUN: %{run} SEM=acquire SCOPE=cta | FileCheck %s -DSCOPE=cta --check-prefix ACQUIRE

import triton
import triton.language as tl


# IMPLICIT: red.relaxed.gpu
# RELEASE: fence.acq_rel.[[SCOPE]]
# RELEASE-NOT: fence
# RELEASE: .relaxed.[[SCOPE]].global.add
# ACQUIRE: atom.relaxed.[[SCOPE]].global.add
# ACQUIRE: fence.acq_rel.[[SCOPE]]
@triton.jit
def signal(flag, SEM: tl.constexpr, SCOPE: tl.constexpr):
    tl.atomic_add(flag + tl.arange(0, 1024), 1.0, sem=SEM, scope=SCOPE)
