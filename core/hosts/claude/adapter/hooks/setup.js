// How to start dopt. Each copy of the mod gets its own version of this file.
export const DOPT = ['dopt']
