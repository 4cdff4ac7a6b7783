# Sets NEREID_LIBDEVICE to NVIDIA's math library, libdevice.10.bc, which libnereid embeds.
#
# The file is NVIDIA's, so it is never committed. It comes from the caller (-DNEREID_LIBDEVICE=...),
# from NVIDIA's wheel in a wheel's build environment, from a CUDA toolkit, or else from the same
# wheel, which pip then downloads into the build folder.

set(NEREID_NVVM_WHEEL nvidia-nvvm==13.0.88)

function(nereid_download_libdevice folder)
  find_program(python NAMES python3 HINTS ${PROJECT_BINARY_DIR}/venv/bin NO_CACHE REQUIRED)
  message(STATUS "No CUDA toolkit found: downloading ${NEREID_NVVM_WHEEL} for libdevice")
  execute_process(
    COMMAND ${python} -m pip download --quiet --disable-pip-version-check --no-deps
            --only-binary=:all: --dest ${folder} ${NEREID_NVVM_WHEEL}
    RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "pip could not download ${NEREID_NVVM_WHEEL}. Install a CUDA toolkit, or "
                        "pass -DNEREID_LIBDEVICE=/path/to/libdevice.10.bc.")
  endif()
  file(GLOB wheel ${folder}/*.whl)
  file(ARCHIVE_EXTRACT INPUT ${wheel} DESTINATION ${folder} PATTERNS "*/libdevice.10.bc")
  file(REMOVE ${wheel})
endfunction()

macro(nereid_find_libdevice)
  find_file(NEREID_LIBDEVICE libdevice.10.bc ${ARGN} NO_DEFAULT_PATH
    PATHS ${CMAKE_PREFIX_PATH} ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda
          /opt/cuda /usr/lib/cuda ${PROJECT_BINARY_DIR}/nvvm
    PATH_SUFFIXES nvvm/libdevice nvidia/cu13/nvvm/libdevice
    DOC "NVIDIA's libdevice.10.bc")
endmacro()

nereid_find_libdevice()
if(NOT NEREID_LIBDEVICE)
  nereid_download_libdevice(${PROJECT_BINARY_DIR}/nvvm)
  nereid_find_libdevice(REQUIRED)
endif()
