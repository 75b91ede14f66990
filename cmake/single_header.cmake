# Writes heaptimer.h, with all that it includes, as one file:
#   cmake -DOUTPUT=heaptimer.h -P cmake/single_header.cmake
cmake_minimum_required(VERSION 4.4)
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH root)
if(NOT OUTPUT)
  message(FATAL_ERROR "Say where to write it: cmake -DOUTPUT=heaptimer.h -P cmake/single_header.cmake")
endif()

# Each include is replaced by its file the first time it appears, and by nothing after that.
set(text "#include \"tickheap/heaptimer.h\"\n")
set(seen "")
while(text MATCHES "#include \"(tickheap/[^\"]+)\"\n")
  set(header ${CMAKE_MATCH_1})
  string(FIND "${text}" "${CMAKE_MATCH_0}" start)
  string(LENGTH "${CMAKE_MATCH_0}" length)
  math(EXPR end "${start} + ${length}")
  string(SUBSTRING "${text}" 0 ${start} before)
  string(SUBSTRING "${text}" ${end} -1 after)
  set(contents "")
  if(NOT header IN_LIST seen)
    list(APPEND seen ${header})
    file(READ ${root}/include/${header} contents)
    string(REPLACE "#pragma once\n" "// ${header}\n" contents "${contents}")
  endif()
  set(text "${before}${contents}${after}")
endwhile()

file(READ ${root}/LICENSE licence)
file(WRITE ${OUTPUT} "/* HeapTimer, from tickheap. Generated from its headers; edit those.\n\n${licence}*/\n\n"
                     "#ifndef TICKHEAP_SINGLE_HEAPTIMER_H\n#define TICKHEAP_SINGLE_HEAPTIMER_H\n\n${text}\n#endif\n")
