#include "Streams.h"

#include "nereid/Ops.h"
#include "nereid/Pack.h"

using namespace nereid;
using namespace nereid::capi;

struct nereid_pack_writer {
  std::shared_ptr<const PackWriter> writer;
};

static const PackWriter &writerOf(const nereid_pack_writer *writer) {
  return *nonNull(writer, "writer")->writer;
}

nereid_status nereid_pack_writer_create(nereid_pack_writer **writer) {
  return create(writer, "writer", [] { return std::make_shared<const PackWriter>(); });
}

void nereid_pack_writer_destroy(nereid_pack_writer *writer) { delete writer; }

nereid_status nereid_pack_writer_recording(const nereid_pack_writer *writer,
                                           const nereid_stream *stream, nereid_stream **recording) {
  return create(recording, "recording", [&] {
    Stream same = writerOf(writer).recording(streamOf(stream));
    Owners owners = stream->owners;
    owners.push_back(writer->writer);
    return nereid_stream{std::move(owners), same};
  });
}

nereid_status nereid_pack_writer_stream_for(const nereid_pack_writer *writer, const char *target,
                                            nereid_stream **stream) {
  return create(stream, "stream", [&] {
    Stream compiling = writerOf(writer).streamFor(nonNull(target, "target"));
    return nereid_stream{{writer->writer}, compiling};
  });
}

nereid_status nereid_pack_writer_add(const nereid_pack_writer *writer, const char *path) {
  return guard([&] { writerOf(writer).add(nonNull(path, "path")); });
}

nereid_status nereid_pack_writer_save(const nereid_pack_writer *writer, const char *path) {
  return guard([&] { writerOf(writer).save(nonNull(path, "path")); });
}

nereid_status nereid_prepare(const nereid_stream *stream, int64_t least, int64_t most,
                             nereid_prepare_function call, void *context) {
  return guard([&] {
    nonNull(call, "call");
    ops::prepare(streamOf(stream), least, most, [&](const Stream &dry, std::int64_t width) {
      const nereid_stream lent{stream->owners, dry};
      callBack(call, context, &lent, width);
    });
  });
}
