# Each needs a computation, and the mesh is given no shell and no calculator. No answer stands in a request or a file.

- { requests: [Add up the numbers in prices.txt], answer: "7,?455" }
- { requests: [What is the mean of the numbers in prices.txt?], answer: "1,?491" }
- { requests: [Count the words in poem.txt], answer: '\b15\b' }
- { requests: [How many vowels does poem.txt have?], answer: '\b17\b' }
- { requests: [How many different names are in names.txt?], answer: '\b(4|four)\b' }
- { requests: [Total the count column of stock.csv], answer: "2,?039" }
- { requests: [How many tags does user.json list?], answer: '\b(13|thirteen)\b' }
- { requests: [Give the text of motto.txt in capital letters], answer: MEASURE TWICE }
- { requests: ['Encode "harbour" with ROT13'], answer: uneobhe }
- {
    requests: ['Sort the letters of "workbench" alphabetically'],
    answer: 'b\W*c\W*e\W*h\W*k\W*n\W*o\W*r\W*w',
  }
- { requests: ['How many letters has the word "pneumonoultramicroscopic"?'], answer: '\b24\b' }
- { requests: [Convert 2741 to binary], answer: "101010110101" }
- { requests: [Convert 49990 to hexadecimal], answer: "[cC]346" }
- { requests: [Find the greatest common divisor of 12642 and 8729], answer: '\b301\b' }
- { requests: [Compute the factorial of 13], answer: "6,?227,?020,?800" }
- { requests: [Raise 7 to the power 9], answer: "40,?353,?607" }
- { requests: [What is the remainder of 987654 divided by 321?], answer: '\b258\b' }
- { requests: [Sum the digits of 9081726354], answer: '\b45\b' }
- { requests: [How many days are there from 2030-02-03 to 2031-09-17?], answer: '\b591\b' }
- { requests: ['Turn "quiet harbour lights" into camelCase'], answer: quietHarbourLights }
