set(core_modules libpcre2-8 zlib libmd)
set(modules libevent_extra libevent_core sqlite3 jansson ${core_modules})
# Without libdw, crashes of plain binaries have no stack, and are grouped by request and field.
pkg_check_modules(LIBDW QUIET libdw)
if(LIBDW_FOUND)
  list(APPEND modules libdw)
endif()
# Only a fuzzer with TLS refers to OpenSSL, so the linker leaves it out of the others.
pkg_check_modules(BFZ_OPENSSL QUIET openssl>=3)
if(BFZ_OPENSSL_FOUND)
  list(APPEND modules openssl)
endif()
pkg_check_modules(BFZ_LIBS REQUIRED IMPORTED_TARGET ${modules})

# The core makes no system call, and needs only libraries that compute. Its objects become members of `bfz`.
pkg_check_modules(BFZ_CORE_LIBS REQUIRED IMPORTED_TARGET ${core_modules})
file(GLOB core_sources CONFIGURE_DEPENDS core/*/*.c)
add_library(bfz_core OBJECT ${core_sources})
target_link_libraries(bfz_core PUBLIC PkgConfig::BFZ_CORE_LIBS)

# Each file is a member of its own, so that a test can link another in its place.
file(GLOB sources CONFIGURE_DEPENDS */*.c platform/linux/*.c)
if(NOT BFZ_OPENSSL_FOUND)
  list(FILTER sources EXCLUDE REGEX "/transport/tls[^/]*$")
endif()
add_library(bfz STATIC ${sources} $<TARGET_OBJECTS:bfz_core>)
bfz_embed(bfz bfz_record_schema ${CMAKE_CURRENT_SOURCE_DIR}/record/schema.sql)
bfz_embed(bfz bfz_reproducer_script ${CMAKE_CURRENT_SOURCE_DIR}/report/reproduce.py)
bfz_embed(bfz bfz_web_base_css ${CMAKE_CURRENT_SOURCE_DIR}/web/assets/base.css)
file(GLOB run_page CONFIGURE_DEPENDS web/assets/run/*)
foreach(file ${run_page})
  get_filename_component(name ${file} NAME)
  string(MAKE_C_IDENTIFIER bfz_page_${name} symbol)
  bfz_embed(bfz ${symbol} ${file})
endforeach()
target_compile_definitions(bfz PRIVATE BFZ_HAVE_LIBDW=$<BOOL:${LIBDW_FOUND}>)
target_link_libraries(bfz PUBLIC PkgConfig::BFZ_LIBS pthread m)

foreach(library bfz_core bfz)
  target_include_directories(${library} PUBLIC . include)
  # A section for each function lets the linker leave out what a fuzzer does not use.
  target_compile_options(${library} PRIVATE -ffunction-sections -fdata-sections)
  target_compile_options(${library} PUBLIC ${BFZ_SANITIZER_FLAGS})
  target_link_options(${library} PUBLIC ${BFZ_SANITIZER_FLAGS})
  set_target_properties(${library} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
endforeach()

include(${PROJECT_SOURCE_DIR}/cmake/Runtime.cmake)
