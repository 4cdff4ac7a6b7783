add_subdirectory(nereid-opt)
