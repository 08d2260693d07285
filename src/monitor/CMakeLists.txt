target_sources(labbench_host PRIVATE board.cpp)
target_sources(labbench PRIVATE exporter.cpp)
target_link_libraries(labbench PRIVATE Boost::headers PkgConfig::prometheus)
