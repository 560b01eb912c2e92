# cmake -B build -Daccx_DIR=$(accx config --cmake-dir) [-DACCX_TARGET=cpu] && cmake --build build
cmake_minimum_required(VERSION 3.18)
project(heat Fortran C)

add_library(physics STATIC src/material.f90 src/solver.F90 src/energy.c src/cell.c)
add_executable(heat src/main.f90)
target_link_libraries(heat PRIVATE physics)

find_package(accx REQUIRED)
accx_enable(physics heat)
