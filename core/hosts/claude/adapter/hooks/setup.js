// How to start dopt, and its home unless DOPT_HOME is set. Each copy of the mod gets its own version of this file.
export const DOPT = ['dopt']
export const HOME = '~/.dopt'
