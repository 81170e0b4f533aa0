cmake_minimum_required(VERSION 3.15)
project(mqoa CXX)

option(MQOA_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

add_library(mqoa MODULE addon.cc)
set_target_properties(mqoa PROPERTIES PREFIX "" SUFFIX ".node" CXX_STANDARD 17 CXX_VISIBILITY_PRESET hidden)
# Node's own headers bring OpenSSL's, and Node exports its symbols: no second libcrypto is linked.
target_include_directories(mqoa SYSTEM PRIVATE ${CMAKE_JS_INC} ${NODE_ADDON_API_DIR})
target_compile_definitions(mqoa PRIVATE NAPI_VERSION=8 NAPI_CPP_EXCEPTIONS NODE_ADDON_API_DISABLE_DEPRECATED
                                        NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS)
target_compile_options(mqoa PRIVATE -Wall -Wextra -fno-plt)
# The addon's signal handler must outlive the worker thread that first loaded it.
target_link_options(mqoa PRIVATE -Wl,-z,nodelete)

if(MQOA_SANITIZE)
  target_compile_options(mqoa PRIVATE -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_link_options(mqoa PRIVATE -fsanitize=address,undefined)
endif()
