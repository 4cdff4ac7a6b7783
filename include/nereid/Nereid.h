// Nereid's public API. It needs no LLVM or CUDA header, and reports failures with `Error`.
//
//     nereid::Stream stream(nereid::Device::preferred());
//     nereid::Buffer x(stream, rows * width * 4), y(stream, rows * width * 4);
//     auto softmax = nereid::Module::fromFile("softmax.py").kernel("softmax");
//     softmax.launch(stream, {rows}, x.view(nereid::DType::F32, {rows, width}),
//                    y.view(nereid::DType::F32, {rows, width}), width, 1024);
//     stream.synchronize();
//
// The namespaces `detail` and `runtime` aren't a part of it, and any release may change them.

#ifndef NEREID_NEREID_H
#define NEREID_NEREID_H

#include "nereid/Argument.h"
#include "nereid/Bags.h"
#include "nereid/Buffer.h"
#include "nereid/Cache.h"
#include "nereid/Constant.h"
#include "nereid/DType.h"
#include "nereid/Device.h"
#include "nereid/Error.h"
#include "nereid/Event.h"
#include "nereid/Graph.h"
#include "nereid/Kernel.h"
#include "nereid/Launch.h"
#include "nereid/Losses.h"
#include "nereid/Module.h"
#include "nereid/Monitoring.h"
#include "nereid/Ops.h"
#include "nereid/Pack.h"
#include "nereid/Sampling.h"
#include "nereid/Settings.h"
#include "nereid/Sharding.h"
#include "nereid/Stream.h"
#include "nereid/Tensor.h"
#include "nereid/TensorDescriptor.h"
#include "nereid/Tuning.h"

#endif // NEREID_NEREID_H
