// CMake wants a source for each library. libopenvx.so takes all its code from keener_openvx, and
// libvxu.so has none: it only leads to libopenvx.so, for the programs that link it.
