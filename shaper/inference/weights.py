"""Every number that inference weighs its evidence by. They decide what is shown first, never what is true."""

# A field's worth, from its name. The vocabulary's words run from 5 to 10.
NAMELESS = 4.0
UNKNOWN_WORD = 4.5
PLUMBING = 0.5
MOST_WHEN_QUALIFIED = 7.0  # "name" is central to a row, and "account_name" less so
EACH_QUALIFIER = -0.4
KNOWN_QUALIFIER = 0.7
LABEL_OF_AN_OBJECT = 1.0

# From its place.
EACH_LEVEL_DOWN = -1.5
FIRST_IN_THE_ROW = 0.5  # sources tend to put first what matters most
EACH_ALREADY_OF_ITS_KIND = -0.4  # a fifth id adds less than a first date

# From its values.
CONTAINER = -1.0
LINK_OR_IMAGE = -3.0
MOST_FOR_A_LINK = 4.0
OPAQUE = -1.0
CONSTANT = -0.5
ALWAYS_FALSE_OR_ZERO = -2.0
VARYING = 0.5
ALL_DISTINCT = 0.8
ALWAYS_BLANK = -3.0  # times the square of the share that is blank
EACH_CHARACTER = -1 / 60

LEAST_SHOWN = 1.0
ALWAYS_SHOWN = 7.0

# A list's merit as the rows is its size, times these.
NAMED_AS_ROWS = 3.0
OF_SCALARS = 0.1
AN_ASIDE = 0.01
MATCHING_THE_WHITELIST = 1000.0
