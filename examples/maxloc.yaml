# May I rely on this pair? Every axis that is left out takes the profile's values.
op: MAXLOC
datatype: DOUBLE_INT
