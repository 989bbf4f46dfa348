# The macro silently leaves out a file that is not listed, so the lists come from the folders.
# It needs paths relative to this folder: it keeps them in the package.
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
  "Resources/*" "SurrogateSSMLib/*" "surrogate_ssm/*"
  )
list(FILTER files EXCLUDE REGEX "(^|/)(__pycache__/|\\.)")

set(scripts ${files})
list(FILTER scripts INCLUDE REGEX "\\.py$")
set(resources ${files})
list(FILTER resources EXCLUDE REGEX "\\.py$")

slicerMacroBuildScriptedModule(
  NAME SurrogateSSM
  SCRIPTS SurrogateSSM.py ${scripts}
  RESOURCES ${resources}
  )

if(BUILD_TESTING)
  slicer_add_python_unittest(SCRIPT SurrogateSSM.py)
endif()
