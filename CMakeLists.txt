cmake_minimum_required(VERSION 3.16.3...3.28.0 FATAL_ERROR)

project(SurrogateSSM)

# The ExtensionsIndex and tools/package.py read these without CMake: keep each one quoted literal.
# The addresses are for a publisher to fill in, as docs/guides/install.md describes.
set(EXTENSION_HOMEPAGE "")
set(EXTENSION_ICONURL "")
set(EXTENSION_SCREENSHOTURLS "")
set(EXTENSION_CONTRIBUTORS "The SurrogateSSM contributors")
set(EXTENSION_DESCRIPTION "Statistical shape models, narrowed by what is known about a patient.")
set(EXTENSION_DEPENDS "NA")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(SurrogateSSM)

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
