nereid_add_layer(Runtime)
file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*.py)
nereid_embed_all(NereidRuntime kernelFiles ${kernels})
# The cache tells one build of the compiler from another by this note.
target_link_options(NereidRuntime INTERFACE LINKER:--build-id)
