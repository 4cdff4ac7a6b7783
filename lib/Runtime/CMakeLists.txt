nereid_add_layer(Runtime)
nereid_embed(NereidRuntime rehearsalKernels ${PROJECT_SOURCE_DIR}/kernels/rehearsal.py)
target_compile_definitions(NereidRuntime PRIVATE NEREID_VERSION="${PROJECT_VERSION}")
# The cache tells one build of the compiler from another by this note.
target_link_options(NereidRuntime INTERFACE LINKER:--build-id)
