cmake_minimum_required(VERSION 3.16.3...3.28.0 FATAL_ERROR)

project(SurrogateSSM)

# The project has no public address yet. A publisher fills in these three, as literal strings,
# since the ExtensionsIndex reads them from this file. The icon is SurrogateSSM.png.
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
