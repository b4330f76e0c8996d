# LibArchive::LibArchive is the static library, of which only the ZIP reader is linked. The shared one depends on
# libxml2 and on LZO, whose GPL would extend to the wheel.
find_library(DIALGYM_LIBARCHIVE libarchive.a REQUIRED)
set(LibArchive_LIBRARY ${DIALGYM_LIBARCHIVE})
find_package(LibArchive 3.8 REQUIRED)
# conda-forge's liblzma has no link without a version.
target_link_libraries(LibArchive::LibArchive INTERFACE -lbz2 -lcrypto -l:liblzma.so.5 -lz -lzstd)
