<?xml version="1.0" encoding="EUC-KR"?><RESULT><LIST></LIST></RESULT>
